// The Logstash configuration language. Alternatives are tried in the order that Logstash tries them, so both end
// a string, a regex or a comment at the same character. No alternative parses a nested construct a second time,
// which keeps the time linear without a cache.
{{
  // @ts-nocheck
}}
{
  let depth = 0;
  const node = (type, fields) => ({ type, ...fields, start: peg$savedPos, end: peg$currPos });
}

Config = _ @(@Section _)*

Body = _ @Statements

Codec = Space? @(Plugin / Bareword / String) Space?

Section
  = kind:SectionKind _ "{" inside:Here _ body:Statements "}" { return node('section', { kind, inside, body }); }

SectionKind = "input" / "filter" / "output"

Statements = (@(Branch / !Keyword @Plugin) _)*

Keyword = ("if" / "else") ![A-Za-z0-9_-]

Plugin
  = name:Name _ "{" Enter attributes:(_ @Attribute|.., Space _| _ "}")? Leave &{ return attributes; } {
      return node('plugin', { name, attributes });
    }

Attribute = name:Name _ "=>" _ value:Value { return node('attribute', { name, value }); }

Name = Word / string:String { return string.text; }

Word "a name" = $[A-Za-z0-9_-]+

Value = ValueStart @(&(Name _ "{") @Plugin / Bareword / String / Number / Array / Hash)

// Only here to sum up the alternatives in an error message.
ValueStart "a value" = &[A-Za-z0-9_"'[{-]

Bareword "a name" = [A-Za-z_] [A-Za-z0-9_]+ { return node('bareword', { text: text() }); }

Number "a number" = "-"? [0-9]+ ("." [0-9]*)? { return node('number', { text: text() }); }

// A backslash hides the quote after it, and nothing else: not even another backslash.
String "a string"
  = '"' content:$([^"\\]+ / '\\"' / '\\')* '"' { return node('string', { text: content }); }
  / "'" content:$([^'\\]+ / "\\'" / '\\')* "'" { return node('string', { text: content }); }
  / ["'] { error('expected a closing quote for the string that starts here'); }

Regex "a regex"
  = "/" content:$([^/\\]+ / '\\/' / '\\')* "/" { return node('regex', { text: content }); }
  / "/" { error('expected a closing "/" for the regex that starts here'); }

Array = "[" Enter items:(_ @Value|.., _ "," _| _ "]")? Leave &{ return items; } { return node('array', { items }); }

Hash = "{" Enter entries:(_ @(@Entry _)* "}")? Leave &{ return entries; } { return node('hash', { entries }); }

Entry
  = key:(Number / Bareword / String) _ "=>" _ value:Value { return node('attribute', { name: key.text, value }); }

Branch
  = first:If others:(_ "else" _ @If)* last:(_ "else" _ @Block)? {
      return node('branch', { arms: [first, ...others, ...(last ? [{ operands: [], body: last }] : [])] });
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

Selector "a [field]" = ("[" [^[\],]+ "]")+ { return node('selector', { text: text() }); }

Call
  = name:Bareword _ "(" Enter items:(_ @Operand|.., _ "," _| _ ")")? Leave &{ return items; } {
      return node('call', { name: name.text, items });
    }

// What stands between Enter and Leave is optional, and checked afterwards, so that Leave also runs on failure.
Enter = &{ return ++depth <= options.maxDepth || error(`nested more than ${options.maxDepth} levels deep`); }

Leave = &{ depth--; return true; }

Here = "" { return peg$currPos; }

_ "a space" = (Space / Comment ("\r"? "\n" / !.))*

Comment = "#" [^\r\n]* { options.comments?.set(peg$savedPos, peg$currPos); }

Space "a space" = [ \t\r\n]+
