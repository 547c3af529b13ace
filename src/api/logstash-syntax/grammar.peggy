// The Logstash configuration language. Alternatives are tried in the order that Logstash tries them, so both end
// a string, a regex or a comment at the same character. No alternative parses a nested construct a second time,
// which keeps the time linear without a cache.
{{
  // @ts-nocheck

  // Most of a file is these tokens, and a regex reads them several times as fast as a rule does.
  const SPACE = /[ \t\r\n]+/y;
  const WORD = /[A-Za-z0-9_-]+/y;
  const COMMENT = /#[^\r\n]*(?=\r?\n|$)/y;
  const SELECTOR = /(?:\[[^[\],]+\])+/y;
  // A backslash hides the quote or slash after it, even when another backslash comes before it.
  const STRING = /(["'])[^]*?(?<!\\)\1/y;
  const REGEX = /\/[^]*?(?<!\\)\//y;
}}
{
  let depth = 0;

  function scan(token) {
    token.lastIndex = peg$currPos;
    if (!token.test(input)) return false;
    peg$currPos = token.lastIndex;
    return true;
  }

  function skip() {
    for (;;) {
      scan(SPACE);
      const start = peg$currPos;
      if (input[start] !== '#' || !scan(COMMENT)) return true;
      options.comments?.set(start, peg$currPos);
    }
  }

  function placed(node) {
    node.start = peg$savedPos;
    node.end = peg$currPos;
    return node;
  }

  const inner = () => input.slice(peg$savedPos + 1, peg$currPos - 1);
}

Config = _ @(@Section _)*

Body = _ @Statements

Codec = Space? @(Plugin / Bareword / String) Space?

Section
  = kind:SectionKind _ "{" inside:Here _ body:Statements "}" { return placed({ type: 'section', kind, inside, body }); }

SectionKind = "input" / "filter" / "output"

Statements = (@(Branch / !Keyword @Plugin) _)*

Keyword = ("if" / "else") ![A-Za-z0-9_-]

Plugin
  = name:Name _ "{" Enter attributes:(_ @Attribute|.., Space _| _ "}")? Leave &{ return attributes; } {
      return placed({ type: 'plugin', name, attributes });
    }

Attribute = name:Name _ "=>" _ value:Value { return placed({ type: 'attribute', name, value }); }

Name = Word / string:String { return string.text; }

Word "a name" = $&{ return scan(WORD); }

Value = ValueStart @(&(Name _ "{") @Plugin / Bareword / String / Number / Array / Hash)

// Only here to sum up the alternatives in an error message.
ValueStart "a value" = &[A-Za-z0-9_"'[{-]

Bareword "a name" = [A-Za-z_] [A-Za-z0-9_]+ { return placed({ type: 'bareword', text: text() }); }

Number "a number" = "-"? [0-9]+ ("." [0-9]*)? { return placed({ type: 'number', text: text() }); }

String "a string"
  = &{ return scan(STRING); } { return placed({ type: 'string', text: inner() }); }
  / ["'] { error('expected a closing quote for the string that starts here'); }

Regex "a regex"
  = &{ return scan(REGEX); } { return placed({ type: 'regex', text: inner() }); }
  / "/" { error('expected a closing "/" for the regex that starts here'); }

Array = "[" Enter items:(_ @Value|.., _ "," _| _ "]")? Leave &{ return items; } { return placed({ type: 'array', items }); }

Hash = "{" Enter entries:(_ @(@Entry _)* "}")? Leave &{ return entries; } { return placed({ type: 'hash', entries }); }

Entry
  = key:(Number / Bareword / String) _ "=>" _ value:Value { return placed({ type: 'attribute', name: key.text, value }); }

Branch
  = first:If others:(_ "else" _ @If)* last:(_ "else" _ @Block)? {
      return placed({ type: 'branch', arms: [first, ...others, ...(last ? [{ operands: [], body: last }] : [])] });
    }

If = "if" _ operands:Condition _ body:Block { return { operands, body }; }

Block = "{" Enter body:(_ @Statements "}")? Leave &{ return body; } { return body; }

// A condition is kept as its operands: the text is carried over as written, never evaluated.
Condition = terms:Expression|1.., _ Connective _| { return terms.flat(); }

Expression
  = Group
  / "!" _ @Group
  / "!" _ field:Selector { return [field]; }
  / left:Operand right:(_ Comparison _ @Operand / _ Match _ @(String / Regex))? { return right ? [left, right] : [left]; }

Group = "(" Enter operands:(_ @Condition _ ")")? Leave &{ return operands; } { return operands; }

Connective "an operator" = "and" / "or" / "xor" / "nand"

Comparison "an operator" = "in" / "not " _ "in" / "==" / "!=" / "<=" / ">=" / "<" / ">"

Match "an operator" = "=~" / "!~"

Operand = String / Number / Selector / Array / Call / Regex

Selector "a [field]" = &{ return scan(SELECTOR); } { return placed({ type: 'selector', text: text() }); }

Call
  = name:Bareword _ "(" Enter items:(_ @Operand|.., _ "," _| _ ")")? Leave &{ return items; } {
      return placed({ type: 'call', name: name.text, items });
    }

// What stands between Enter and Leave is optional, and checked afterwards, so that Leave also runs on failure.
Enter = &{ return ++depth <= options.maxDepth || error(`nested more than ${options.maxDepth} levels deep`); }

Leave = &{ depth--; return true; }

Here = "" { return peg$currPos; }

// Any amount of space and comments.
_ = &{ return skip(); }

Space "a space" = &{ return scan(SPACE); }
