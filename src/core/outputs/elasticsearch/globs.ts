/** Whether some name matches both patterns, in which `*` stands for any text. A plain name is a pattern too. */
export function overlap(a: string, b: string): boolean {
  if (!a.includes('*')) return matches(b, a);
  if (!b.includes('*')) return matches(a, b);
  // With a star in each, either can take in the other's middle, so only the ends must agree.
  const [headA, headB] = [a, b].map((pattern) => pattern.slice(0, pattern.indexOf('*'))) as [string, string];
  const [tailA, tailB] = [a, b].map((pattern) => pattern.slice(pattern.lastIndexOf('*') + 1)) as [string, string];
  return (headA.startsWith(headB) || headB.startsWith(headA)) && (tailA.endsWith(tailB) || tailB.endsWith(tailA));
}

function matches(pattern: string, name: string): boolean {
  const [head = '', ...middle] = pattern.split('*');
  const tail = middle.pop();
  if (tail === undefined) return pattern === name;
  if (!name.startsWith(head)) return false;
  let at = head.length;
  for (const piece of middle) {
    const found = name.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return name.slice(at).endsWith(tail);
}
