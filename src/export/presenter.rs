//! The extra kernels that turn a shown memory into the RGBA8 texture of an exported host.

use crate::{
    plan::{
        job::Picture,
        memory::{Levels, Memory},
        number::Scalar,
        pixels::Format,
    },
    source::usage::Suffix,
};

/// The names of the added kernels.
pub const KERNELS: [&str; 2] = ["kernelpad_levels", "kernelpad_show"];

/// Whether kernels can write the texture itself, with no kernel added.
pub fn is_direct(picture: &Picture, memory: &Memory) -> bool {
    memory.image.is_some_and(|image| image.format == Format::RGBA8 && image.rank == 2)
        && picture.channels[..3] == [Some(0), Some(1), Some(2)]
        && picture.levels == Levels::Fixed([0.0, 255.0])
        && !picture.linear
}

/// The text of `kernelpad_show`, and of `kernelpad_levels` if the levels follow the data.
pub fn kernels(picture: &Picture, memory: &Memory, pixels: usize) -> String {
    let (width, stride, scalar) = (picture.size[0], picture.pixels.stride, picture.pixels.scalar);
    let (declaration, fetch) = match memory.image {
        Some(image) => {
            let suffix = match image.format.suffix() {
                Suffix::F => "f",
                Suffix::I => "i",
                Suffix::Ui => "ui",
            };
            let at = [
                "i".into(),
                format!("(int2)(i % {width}, i / {width})"),
                format!("(int4)(i % {width}, i / {width}, 0, 0)"),
            ];
            let fetch = format!("float4 p = convert_float4(read_image{suffix}(from, {}));", at[image.rank - 1]);
            (format!("read_only image{}d_t from", image.rank), fetch)
        }
        None => (
            format!("global const {} *from", scalar.name()),
            format!("if (i >= {pixels})\n        return (float3)(0.0f);"),
        ),
    };
    let channel = |position: Option<usize>| match position {
        None => "0.0f".into(),
        Some(position) if memory.image.is_some() => format!("p.s{position}"),
        Some(position) if scalar == Scalar::F16 => format!("vload_half({stride} * i + {position}, from)"),
        Some(position) => format!("from[{stride} * i + {position}]"),
    };
    let color = [0, 1, 2].map(|index| channel(picture.channels[index])).join(", ");
    let mut text = format!(
        "\n// Added for this host: what the window shows, as colours for the texture.\n\
         static float3 kernelpad_color({declaration}, int i)\n{{\n    {fetch}\n    return (float3)({color});\n}}\n"
    );
    let (argument, levels) = match picture.levels {
        Levels::Fixed(ends) => {
            let [black, white] = ends.map(|end| (f64::from(end) * memory.unit()) as f32);
            ("", format!("(float2)({black:?}f, {white:?}f)"))
        }
        Levels::Stretch => {
            text += &format!(
                "\n// Each of 64 work-items finds the darkest and the brightest value in its share.\n\
                 kernel void kernelpad_levels({declaration}, global float2 *found)\n{{\n    \
                 float2 ends = (float2)(INFINITY, -INFINITY);\n    \
                 for (int i = get_global_id(0); i < {pixels}; i += 64) {{\n        \
                 float3 c = kernelpad_color(from, i);\n        \
                 ends.x = fmin(ends.x, fmin(c.x, fmin(c.y, c.z)));\n        \
                 ends.y = fmax(ends.y, fmax(c.x, fmax(c.y, c.z)));\n    }}\n    \
                 found[get_global_id(0)] = ends;\n}}\n"
            );
            let gather = "found[0];\n    for (int i = 1; i < 64; i++)\n        \
                          levels = (float2)(fmin(levels.x, found[i].x), fmax(levels.y, found[i].y));\n    \
                          if (levels.x == levels.y)\n        levels = (float2)(0.0f, levels.y > 0.0f ? levels.y : 1.0f)";
            (", global const float2 *found", gather.into())
        }
    };
    let encode = if picture.linear {
        "    c = select(1.055f * powr(c, 1.0f / 2.4f) - 0.055f, 12.92f * c, c <= 0.0031308f);\n"
    } else {
        ""
    };
    text + &format!(
        "\nkernel void kernelpad_show({declaration}, write_only image2d_t to{argument})\n{{\n    \
         int2 at = (int2)(get_global_id(0), get_global_id(1));\n    float2 levels = {levels};\n    \
         float3 c = kernelpad_color(from, at.y * {width} + at.x);\n    \
         c = fmin(fmax((c - levels.x) / (levels.y - levels.x), 0.0f), 1.0f);\n{encode}    \
         write_imagef(to, at, (float4)(c, 1.0f));\n}}\n"
    )
}
