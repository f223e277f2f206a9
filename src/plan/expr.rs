//! The arithmetic of annotations.

use super::number::Number;
use crate::source::lex::{self, is_name};

/// Bounds the parser's and the evaluator's recursion.
const MAX_TOKENS: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Number(Number),
    Variable(Variable),
    Apply(Operation, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    Time,
    Dt,
    Frame,
    PassIndex,
    /// x, y, left button, right button.
    Mouse(usize),
    MouseDelta(usize),
    /// The canvas along an axis.
    Canvas(usize),
    Local {
        pass: usize,
        axis: usize,
    },
    Parameter {
        index: usize,
        lane: usize,
    },
    /// A memory's number of elements.
    Count(usize),
    Side {
        memory: usize,
        axis: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Floor,
    Ceil,
    Min,
    Max,
    Log2,
    Pow,
}

/// The rules that a text follows.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// An annotation: all arithmetic is real.
    Real,
    /// A macro's body: division of whole numbers rounds, and there are shifts and casts.
    C,
}

/// Turns a name into what it stands for, or says why it cannot.
pub type Resolve<'a> = &'a dyn Fn(&str) -> Result<Expr, String>;

impl Expr {
    pub fn parse(text: &str, dialect: Dialect, resolve: Resolve) -> Result<Self, String> {
        if let Some(number) = Number::parse(text) {
            return Ok(Self::Number(number));
        }
        let words: Vec<_> = lex::lex(text).iter().map(|token| token.text(text)).collect();
        if words.len() > MAX_TOKENS {
            return Err(format!("an expression may have at most {MAX_TOKENS} parts"));
        }
        let mut parser = Parser { words: &words, dialect, resolve };
        let expr = parser.binary(0)?;
        match parser.words.first() {
            Some(extra) => Err(format!("unexpected `{extra}` in `{text}`")),
            None => Ok(expr),
        }
    }

    pub fn evaluate<E>(&self, variable: &impl Fn(Variable) -> Result<Number, E>) -> Result<Number, E> {
        match self {
            Self::Number(number) => Ok(*number),
            Self::Variable(name) => variable(*name),
            Self::Apply(operation, operands) => {
                let first = operands[0].evaluate(variable)?;
                let second = operands.get(1).map_or(Ok(first), |operand| operand.evaluate(variable))?;
                Ok(operation.apply(first, second))
            }
        }
    }

    /// Its value, if it has no variables.
    pub fn constant(&self) -> Option<Number> {
        self.evaluate(&|_| Err(())).ok()
    }

    pub fn mentions(&self, wanted: &impl Fn(Variable) -> bool) -> bool {
        match self {
            Self::Number(_) => false,
            Self::Variable(variable) => wanted(*variable),
            Self::Apply(_, operands) => operands.iter().any(|operand| operand.mentions(wanted)),
        }
    }

    pub fn real(value: f64) -> Self {
        Self::Number(Number::Real(value))
    }
}

impl From<usize> for Expr {
    fn from(whole: usize) -> Self {
        Self::Number(whole.into())
    }
}

impl Operation {
    fn apply(self, first: Number, second: Number) -> Number {
        let exact = match (self, first, second) {
            (Self::Add, Number::Whole(a), Number::Whole(b)) => a.checked_add(b),
            (Self::Subtract, Number::Whole(a), Number::Whole(b)) => a.checked_sub(b),
            (Self::Multiply, Number::Whole(a), Number::Whole(b)) => a.checked_mul(b),
            _ => None,
        };
        let (a, b) = (first.real(), second.real());
        exact.map(Number::Whole).unwrap_or(Number::Real(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Floor => a.floor(),
            Self::Ceil => a.ceil(),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Log2 => a.log2(),
            Self::Pow => a.powf(b),
        }))
    }
}

struct Parser<'a> {
    words: &'a [&'a str],
    dialect: Dialect,
    resolve: Resolve<'a>,
}

impl<'a> Parser<'a> {
    fn take(&mut self, wanted: impl Fn(&str) -> bool) -> Option<&'a str> {
        let (word, rest) = self.words.split_first().filter(|(word, _)| wanted(word))?;
        self.words = rest;
        Some(word)
    }

    fn expect(&mut self, wanted: &str) -> Result<(), String> {
        self.take(|word| word == wanted).map(drop).ok_or_else(|| format!("`{wanted}` is missing"))
    }

    fn binary(&mut self, level: usize) -> Result<Expr, String> {
        let Some(operators) = [["<<", ">>"], ["+", "-"], ["*", "/"]].get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        let allowed = level > 0 || self.dialect == Dialect::C;
        while let Some(operator) = self.take(|word| allowed && operators.contains(&word)) {
            let right = self.binary(level + 1)?;
            left = match (operator, self.dialect, left.constant(), right.constant()) {
                ("/", Dialect::C, Some(Number::Whole(a)), Some(Number::Whole(b @ 1..))) => {
                    Expr::Number(Number::Whole(a / b))
                }
                ("<<" | ">>", _, Some(Number::Whole(a)), Some(Number::Whole(b @ 0..64))) => {
                    Expr::Number(Number::Whole(if operator == "<<" { a << b } else { a >> b }))
                }
                ("+", ..) => Expr::Apply(Operation::Add, vec![left, right]),
                ("-", ..) => Expr::Apply(Operation::Subtract, vec![left, right]),
                ("*", ..) => Expr::Apply(Operation::Multiply, vec![left, right]),
                ("/", ..) => Expr::Apply(Operation::Divide, vec![left, right]),
                _ => return Err("a shift needs whole numbers".into()),
            };
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr, String> {
        if let (Dialect::C, ["(", name, ")", rest @ ..]) = (self.dialect, self.words)
            && let Some((scalar, 1)) = super::types::Type::named(name).and_then(|cast| cast.uniform())
        {
            self.words = rest;
            return Ok(Expr::Number(scalar.convert(self.unary()?.constant().ok_or("a cast needs a constant")?)));
        }
        match self.take(|_| true).ok_or("the expression ends too soon")? {
            "+" => self.unary(),
            "-" => Ok(Expr::Apply(Operation::Subtract, vec![0.into(), self.unary()?])),
            "(" => self.binary(0).and_then(|inside| self.expect(")").map(|()| inside)),
            name if is_name(name) && self.words.first() == Some(&"(") => self.call(name),
            name if is_name(name) => {
                let mut name = name.to_owned();
                while let [".", part, rest @ ..] = self.words {
                    (name, self.words) = (format!("{name}.{part}"), rest);
                }
                (self.resolve)(&name)
            }
            word => Number::parse(word).map(Expr::Number).ok_or_else(|| format!("`{word}` is not a number")),
        }
    }

    fn call(&mut self, name: &str) -> Result<Expr, String> {
        let (operation, binary) = match name {
            "floor" => (Operation::Floor, false),
            "ceil" => (Operation::Ceil, false),
            "log2" => (Operation::Log2, false),
            "min" => (Operation::Min, true),
            "max" => (Operation::Max, true),
            "pow" => (Operation::Pow, true),
            _ => return Err(format!("`{name}` is none of floor, ceil, min, max, log2 and pow")),
        };
        self.expect("(")?;
        let mut operands = vec![self.binary(0)?];
        if binary {
            self.expect(",")?;
            operands.push(self.binary(0)?);
        }
        self.expect(")")?;
        Ok(Expr::Apply(operation, operands))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str, dialect: Dialect) -> Result<f64, String> {
        let expr =
            Expr::parse(text, dialect, &|name| if name == "a.count" { Ok(10.into()) } else { Err(name.into()) })?;
        Ok(expr.constant().expect("no variables").real())
    }

    #[test]
    fn annotations_are_real_and_macros_are_c() {
        assert_eq!(value("-1+a.count/4*2.0f", Dialect::Real), Ok(4.0));
        assert_eq!(value("pow(2, ceil(log2(a.count)))", Dialect::Real), Ok(16.0));
        assert_eq!(value("(10 / 4) << 3u", Dialect::C), Ok(16.0));
        assert_eq!(value("(float)10 / 4", Dialect::C), Ok(2.5));
        assert_eq!(value("nope+1", Dialect::Real), Err("nope".into()));
        assert!(value("1+", Dialect::Real).is_err());
    }
}
