//! Paints the canvas with glow: a texture into the window, and vertices into a texture.

use super::{
    error::LinkError,
    gl::{Name, Object, traced},
};
use crate::{
    media::camera::Camera,
    plan::{
        display::{Attribute, Primitive},
        job::{Geometry, Part},
    },
};
use eframe::glow::{self, HasContext};
use glam::{Mat4, Vec3};

const PICTURE: [&str; 2] = [
    "uniform vec4 part;
     out vec2 uv;
     void main() {
         vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
         uv = mix(part.xy, part.zw, corner);
         gl_Position = vec4(corner.x * 2.0 - 1.0, 1.0 - corner.y * 2.0, 0.0, 1.0);
     }",
    // A texel's edge is blended over one screen pixel divided by `sharpness`.
    "uniform sampler2D picture;
     uniform float sharpness;
     uniform bool alpha;
     in vec2 uv;
     out vec4 color;
     void main() {
         vec2 size = vec2(textureSize(picture, 0)), at = uv * size - 0.5;
         vec4 texel = texture(picture, (floor(at) + 0.5 + clamp((fract(at) - 0.5) * sharpness + 0.5, 0.0, 1.0)) / size);
         float board = 0.4 + 0.2 * float((int(gl_FragCoord.x) / 8 + int(gl_FragCoord.y) / 8) & 1);
         color = vec4(alpha ? mix(vec3(board), texel.rgb, texel.a) : texel.rgb, 1.0);
     }",
];
/// For a picture that lies pixel on pixel. It is exact, and much cheaper where GL runs on the CPU.
const EXACT: &str = "uniform sampler2D picture;
     in vec2 uv;
     out vec4 color;
     void main() { color = vec4(texelFetch(picture, ivec2(uv * vec2(textureSize(picture, 0))), 0).rgb, 1.0); }";
const VERTICES: [&str; 2] = [
    "uniform mat4 matrix;
     uniform float point_size;
     uniform bool reversed;
     layout(location = 0) in vec3 position;
     layout(location = 1) in vec3 tint;
     out vec3 shade;
     void main() {
         shade = reversed ? tint.bgr : tint;
         gl_Position = matrix * vec4(position, 1.0);
         gl_PointSize = point_size;
     }",
    "in vec3 shade;
     out vec4 color;
     void main() { color = vec4(shade, 1.0); }",
];

/// GL objects that live as long as the context.
#[derive(Clone, Copy)]
pub struct Painter {
    picture: glow::Program,
    exact: glow::Program,
    vertices: glow::Program,
    /// One without attributes, and one for vertices.
    arrays: [glow::VertexArray; 2],
    depth: glow::Renderbuffer,
}

/// A texture, ready to paint.
#[derive(Clone, Copy)]
pub struct Picture {
    painter: Painter,
    texture: glow::Texture,
    alpha: bool,
}

/// How texels meet screen pixels.
#[derive(Clone, Copy, PartialEq)]
pub enum Sampling {
    OneToOne,
    /// Texels stay crisp squares of this many pixels a side. At 1 they are blended smoothly.
    Squares(f32),
}

fn program(gl: &glow::Context, sources: [&str; 2]) -> Result<glow::Program, LinkError> {
    let version =
        if gl.version().is_embedded { "#version 300 es\nprecision highp float;" } else { "#version 330 core" };
    // SAFETY: the context is current, and only its own objects are passed.
    unsafe {
        let program = gl.create_program().map_err(LinkError::Gl)?;
        let mut log = String::new();
        for (kind, source) in [glow::VERTEX_SHADER, glow::FRAGMENT_SHADER].into_iter().zip(sources) {
            let shader = gl.create_shader(kind).map_err(LinkError::Gl)?;
            gl.shader_source(shader, &format!("{version}\n{source}"));
            gl.compile_shader(shader);
            log += &gl.get_shader_info_log(shader);
            gl.attach_shader(program, shader);
            gl.delete_shader(shader);
        }
        gl.link_program(program);
        gl.get_program_link_status(program).then_some(program).ok_or_else(|| {
            LinkError::Gl(format!("the canvas needs OpenGL 3.3: {log}{}", gl.get_program_info_log(program)))
        })
    }
}

impl Painter {
    pub fn new(gl: &glow::Context) -> Result<Self, LinkError> {
        // SAFETY: the context is current.
        let (arrays, depth) = unsafe {
            (
                [gl.create_vertex_array().map_err(LinkError::Gl)?, gl.create_vertex_array().map_err(LinkError::Gl)?],
                gl.create_renderbuffer().map_err(LinkError::Gl)?,
            )
        };
        Ok(Self {
            picture: program(gl, PICTURE)?,
            exact: program(gl, [PICTURE[0], EXACT])?,
            vertices: program(gl, VERTICES)?,
            arrays,
            depth,
        })
    }

    /// What paints `object`, if it is a texture. With `alpha`, a chequerboard shows through.
    pub fn picture(self, object: &Object, alpha: bool) -> Option<Picture> {
        if let Name::Texture(texture) = object.name { Some(Picture { painter: self, texture, alpha }) } else { None }
    }

    /// Draws into the bound framebuffer, whose first row is the picture's top one.
    pub(super) fn draw_vertices(&self, gl: &glow::Context, geometry: &Geometry, buffer: glow::Buffer, camera: &Camera) {
        let [width, height] = geometry.size.map(|side| side as i32);
        let mode = match geometry.primitive {
            Primitive::Points => glow::POINTS,
            Primitive::Lines => glow::LINES,
            Primitive::Triangles => glow::TRIANGLES,
        };
        let matrix = Mat4::from_scale(Vec3::new(1.0, -1.0, 1.0)) * camera.matrix(geometry);
        // SAFETY: the context is current. The plan has checked that the parts hold all vertices,
        // and the engine has bounded the indices.
        unsafe {
            gl.bind_renderbuffer(glow::RENDERBUFFER, Some(self.depth));
            let size = [glow::RENDERBUFFER_WIDTH, glow::RENDERBUFFER_HEIGHT]
                .map(|side| gl.get_renderbuffer_parameter_i32(glow::RENDERBUFFER, side));
            if size != [width, height] {
                gl.renderbuffer_storage(glow::RENDERBUFFER, glow::DEPTH_COMPONENT24, width, height);
            }
            gl.framebuffer_renderbuffer(
                glow::FRAMEBUFFER,
                glow::DEPTH_ATTACHMENT,
                glow::RENDERBUFFER,
                Some(self.depth),
            );
            gl.clear_color(0.0, 0.0, 0.0, 1.0);
            gl.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
            gl.enable(glow::DEPTH_TEST);
            gl.depth_func(glow::LEQUAL);
            if !gl.version().is_embedded {
                gl.enable(glow::PROGRAM_POINT_SIZE);
            }
            gl.use_program(Some(self.vertices));
            let uniform = |name| gl.get_uniform_location(self.vertices, name);
            gl.uniform_matrix_4_f32_slice(uniform("matrix").as_ref(), false, &matrix.to_cols_array());
            gl.uniform_1_f32(uniform("point_size").as_ref(), geometry.point_size.round());
            gl.uniform_1_i32(
                uniform("reversed").as_ref(),
                geometry.colors.as_ref().is_some_and(|(_, colors)| colors.reversed).into(),
            );
            gl.bind_vertex_array(Some(self.arrays[1]));
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
            let point_at = |location, (part, layout): &(Part, Attribute)| {
                let kind = if layout.bytes { glow::UNSIGNED_BYTE } else { glow::FLOAT };
                gl.enable_vertex_attrib_array(location);
                gl.vertex_attrib_pointer_f32(
                    location,
                    layout.components as i32,
                    kind,
                    layout.bytes,
                    layout.stride as i32,
                    part.offset as i32,
                );
            };
            point_at(0, &geometry.positions);
            gl.disable_vertex_attrib_array(1);
            gl.vertex_attrib_3_f32(1, 1.0, 1.0, 1.0);
            geometry.colors.iter().for_each(|colors| point_at(1, colors));
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, geometry.indices.as_ref().map(|_| buffer));
            match &geometry.indices {
                Some(part) => traced!(
                    "glDrawElements",
                    gl.draw_elements(mode, (part.length / 4) as i32, glow::UNSIGNED_INT, part.offset as i32)
                ),
                None => traced!("glDrawArrays", gl.draw_arrays(mode, 0, geometry.vertices as i32)),
            }
            gl.bind_vertex_array(None);
            gl.disable(glow::DEPTH_TEST);
        }
    }
}

impl Picture {
    /// Fills the viewport with `part` of the picture: its left, top, right and bottom, from 0 to 1.
    pub fn paint(&self, gl: &glow::Context, part: [f32; 4], sampling: Sampling) {
        let (program, sharpness) = match sampling {
            Sampling::OneToOne if !self.alpha => (self.painter.exact, 1.0),
            Sampling::OneToOne => (self.painter.picture, 1e4),
            Sampling::Squares(side) => (self.painter.picture, side.max(1.0)),
        };
        // SAFETY: the context is current, and the screen keeps the texture until its next update.
        unsafe {
            gl.use_program(Some(program));
            let uniform = |name| gl.get_uniform_location(program, name);
            gl.uniform_4_f32_slice(uniform("part").as_ref(), &part);
            gl.uniform_1_f32(uniform("sharpness").as_ref(), sharpness);
            gl.uniform_1_i32(uniform("alpha").as_ref(), self.alpha.into());
            gl.disable(glow::BLEND);
            gl.active_texture(glow::TEXTURE0);
            gl.bind_texture(glow::TEXTURE_2D, Some(self.texture));
            gl.bind_vertex_array(Some(self.painter.arrays[0]));
            traced!("glDrawArrays", gl.draw_arrays(glow::TRIANGLE_STRIP, 0, 4));
            gl.bind_vertex_array(None);
        }
    }
}
