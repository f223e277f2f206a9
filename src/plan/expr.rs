//! The arithmetic of annotations.

use super::number::Number;
use crate::source::{
    lex::{self, is_name},
    questions::MAX_EXPRESSION_TOKENS,
};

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

/// Turns a name into what it stands for, or says why it cannot.
pub type Resolve<'a> = &'a dyn Fn(&str) -> Result<Expr, String>;

impl Expr {
    pub fn parse(text: &str, resolve: Resolve) -> Result<Self, String> {
        if let Some(number) = Number::parse(text) {
            return Ok(Self::Number(number));
        }
        let words: Vec<_> = lex::lex(text).iter().map(|token| token.text(text)).collect();
        if words.len() > MAX_EXPRESSION_TOKENS {
            return Err(format!("an expression may have at most {MAX_EXPRESSION_TOKENS} parts"));
        }
        let mut parser = Parser { words: &words, resolve };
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
        use Operation::{Add, Divide, Multiply, Subtract};
        let levels = [[("+", Add), ("-", Subtract)], [("*", Multiply), ("/", Divide)]];
        let Some(operators) = levels.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(&(_, operation)) = operators.iter().find(|(sign, _)| self.take(|word| word == *sign).is_some()) {
            left = Expr::Apply(operation, vec![left, self.binary(level + 1)?]);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr, String> {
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

    fn value(text: &str) -> Result<f64, String> {
        let expr = Expr::parse(text, &|name| if name == "a.count" { Ok(10.into()) } else { Err(name.into()) })?;
        Ok(expr.constant().expect("no variables").real())
    }

    #[test]
    fn arithmetic_is_real() {
        assert_eq!(value("-1+a.count/4*2.0f"), Ok(4.0));
        assert_eq!(value("pow(2, ceil(log2(a.count)))"), Ok(16.0));
        assert_eq!(value("nope+1"), Err("nope".into()));
        assert!(value("1+").is_err());
    }
}
