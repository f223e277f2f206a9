//! The values that kernelpad passes by their names, such as `time` and `width`.

use super::{
    expr::{Expr, Variable},
    types::Field,
};

/// The lanes of the built-in value called `name`, if an argument of type `field` can take them.
pub(super) fn built_in(name: &str, field: Option<&Field>) -> Option<Vec<Expr>> {
    use Variable::{Canvas, Dt, Frame, Mouse, MouseDelta, PassIndex, Time};
    let whole = field.is_none_or(|field| !field.scalar.is_float());
    let lanes = field.map(|field| field.lanes);
    let variables = match &*name.replace('_', "").to_lowercase() {
        "time" | "itime" => vec![Time],
        "dt" | "itimedelta" => vec![Dt],
        "frame" | "iframe" => vec![Frame],
        "passindex" => vec![PassIndex],
        "width" => vec![Canvas(0)],
        "height" => vec![Canvas(1)],
        "w" | "nx" | "sizex" | "dim0" | "cols" | "imagewidth" if whole => vec![Canvas(0)],
        "h" | "ny" | "sizey" | "dim1" | "rows" | "imageheight" if whole => vec![Canvas(1)],
        "iresolution" if lanes == Some(3) => {
            return Some(vec![Expr::Variable(Canvas(0)), Expr::Variable(Canvas(1)), 1.into()]);
        }
        "resolution" | "iresolution" | "imagesize" => vec![Canvas(0), Canvas(1)],
        "mouse" | "imouse" => (0..lanes.unwrap_or(4).clamp(2, 4)).map(Mouse).collect(),
        "mousedelta" => vec![MouseDelta(0), MouseDelta(1)],
        _ => return None,
    };
    lanes.is_none_or(|lanes| lanes == variables.len()).then(|| variables.into_iter().map(Expr::Variable).collect())
}
