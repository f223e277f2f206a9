//! A plan's expressions, in a host's language.

use super::language::Language;
use crate::{
    finding::Finding,
    plan::{
        expr::{Expr, Operation, Variable},
        number::{Number, Scalar},
        scope::Scope,
    },
};

/// Whether a variable changes while a host runs.
pub fn is_live(variable: Variable) -> bool {
    use Variable::{Dt, Frame, Mouse, MouseDelta, PassIndex, Time};
    matches!(variable, Time | Dt | Frame | PassIndex | Mouse(_) | MouseDelta(_))
}

/// A literal of type `scalar`.
pub fn literal(number: Number, scalar: Scalar, language: Language) -> String {
    match (scalar.convert(number), language) {
        (Number::Whole(whole), Language::C) if scalar == Scalar::U64 => format!("{whole}ull"),
        (Number::Whole(whole), _) => whole.to_string(),
        (Number::Real(real), _) if !real.is_finite() => {
            let name = [["NAN", "f64::NAN as _", "math.nan"], ["INFINITY", "f64::INFINITY as _", "math.inf"]]
                [usize::from(real.is_infinite())];
            format!("{}{}", if real < 0.0 { "-" } else { "" }, name[language as usize])
        }
        (Number::Real(real), _) if scalar == Scalar::F64 => format!("{real:?}"),
        (real, Language::C) => format!("{real}f"),
        (real, _) => real.to_string(),
    }
}

/// `expr` in doubles, with all that stands still worked out.
pub fn formula(expr: &Expr, scope: &Scope, language: Language) -> Result<String, Finding> {
    let (operation, operands) = match expr {
        Expr::Apply(operation, operands) if expr.mentions(&is_live) => (operation, operands),
        Expr::Variable(Variable::Time) => return Ok("input.time".into()),
        Expr::Variable(Variable::Dt) => return Ok("input.dt".into()),
        Expr::Variable(Variable::Frame) => return Ok("input.frame".into()),
        Expr::Variable(Variable::Mouse(lane)) => return Ok(format!("input.mouse[{lane}]")),
        Expr::Variable(Variable::MouseDelta(lane)) => return Ok(format!("input.mouse_delta[{lane}]")),
        Expr::Variable(Variable::PassIndex) => {
            return Ok(["(double)pass_index", "(pass_index as f64)", "pass_index"][language as usize].into());
        }
        _ => return Ok(literal(scope.evaluate(expr)?, Scalar::F64, language)),
    };
    let operands = operands.iter().map(|operand| formula(operand, scope, language)).collect::<Result<Vec<_>, _>>()?;
    let infix = |operator: &str| Ok(format!("({})", operands.join(operator)));
    let names = match operation {
        Operation::Add => return infix(" + "),
        Operation::Subtract => return infix(" - "),
        Operation::Multiply => return infix(" * "),
        // Python's own division refuses a zero, where the others give infinity.
        Operation::Divide if language == Language::Python => ["", "", "np.divide"],
        Operation::Divide => return infix(" / "),
        Operation::Floor => ["floor", "f64::floor", "np.floor"],
        Operation::Ceil => ["ceil", "f64::ceil", "np.ceil"],
        Operation::Min => ["fmin", "f64::min", "min"],
        Operation::Max => ["fmax", "f64::max", "max"],
        Operation::Log2 => ["log2", "f64::log2", "np.log2"],
        Operation::Pow => ["pow", "f64::powf", "np.power"],
    };
    Ok(format!("{}({})", names[language as usize], operands.join(", ")))
}
