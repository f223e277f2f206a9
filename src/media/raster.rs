//! Draws vertex buffers as GL does, for `render`, which must work with no display and no GL.

use super::camera::Camera;
use crate::plan::{
    display::{Attribute, Primitive},
    job::{Geometry, Part},
};
use glam::{Vec3, Vec3Swizzles, Vec4, vec2};
use image::{Rgba, RgbaImage};

/// A position, in clip space or in pixels with `1 / w` last, and a colour.
type Vertex = (Vec4, Vec3);

struct Target {
    picture: RgbaImage,
    depth: Vec<f32>,
}

pub fn draw(geometry: &Geometry, bytes: &[u8], camera: &Camera) -> RgbaImage {
    let [width, height] = geometry.size;
    let mut target = Target {
        picture: RgbaImage::from_pixel(width as u32, height as u32, Rgba([0, 0, 0, 255])),
        depth: vec![1.0; width * height],
    };
    let matrix = camera.matrix(geometry);
    let vertex = |index: usize| {
        let color = geometry.colors.as_ref().map_or(Vec3::ONE, |colors| fetch(bytes, colors, index));
        (matrix * fetch(bytes, &geometry.positions, index).extend(1.0), color)
    };
    let indices: Vec<usize> = match &geometry.indices {
        Some(part) => bytes[part.offset..][..part.length]
            .as_chunks::<4>()
            .0
            .iter()
            .map(|index| bytemuck::pod_read_unaligned::<u32>(index) as usize)
            .collect(),
        None => (0..geometry.vertices).collect(),
    };
    for corners in indices.chunks_exact(geometry.primitive as usize + 1) {
        let corners: Vec<_> = corners.iter().map(|&index| vertex(index)).collect();
        let visible: Vec<_> = clip(corners).into_iter().map(|corner| target.project(corner)).collect();
        match (geometry.primitive, &visible[..]) {
            (Primitive::Points, &[point]) => target.point(point, geometry.point_size.round()),
            (Primitive::Lines, [from, rest @ ..]) => {
                target.line(*from, *rest.iter().find(|to| to.0 != from.0).unwrap_or(from))
            }
            (Primitive::Triangles, [first, rest @ ..]) => {
                rest.windows(2).for_each(|pair| target.triangle([*first, pair[0], pair[1]]))
            }
            _ => {}
        }
    }
    target.picture
}

fn fetch(bytes: &[u8], (part, attribute): &(Part, Attribute), index: usize) -> Vec3 {
    let at = &bytes[part.offset + index * attribute.stride..];
    let value = Vec3::from_array([0, 1, 2].map(|lane| match attribute.bytes {
        _ if lane >= attribute.components => 0.0,
        true => f32::from(at[lane]) / 255.0,
        false => bytemuck::pod_read_unaligned(&at[4 * lane..][..4]),
    }));
    if attribute.reversed { value.zyx() } else { value }
}

/// The part of a point, line or polygon that lies in the view.
fn clip(mut polygon: Vec<Vertex>) -> Vec<Vertex> {
    if !polygon.iter().all(|(position, _)| position.is_finite()) {
        return Vec::new();
    }
    for plane in Vec3::AXES.into_iter().flat_map(|axis| [axis.extend(1.0), (-axis).extend(1.0)]) {
        if polygon.iter().all(|(position, _)| position.dot(plane) >= 0.0) {
            continue;
        }
        let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
        polygon = edges
            .flat_map(|(&from, &to)| {
                let (near, far) = (from.0.dot(plane), to.0.dot(plane));
                let share = near / (near - far);
                let crossing =
                    ((near < 0.0) != (far < 0.0)).then(|| (from.0.lerp(to.0, share), from.1.lerp(to.1, share)));
                (near >= 0.0).then_some(from).into_iter().chain(crossing)
            })
            .collect();
    }
    polygon
}

impl Target {
    fn project(&self, (position, color): Vertex) -> Vertex {
        let (width, height) = self.picture.dimensions();
        let device = position / position.w;
        (
            Vec4::new(
                (device.x + 1.0) / 2.0 * width as f32,
                (1.0 - device.y) / 2.0 * height as f32,
                device.z,
                1.0 / position.w,
            ),
            color,
        )
    }

    fn plot(&mut self, x: f32, y: f32, depth: f32, color: Vec3) {
        let (width, height) = self.picture.dimensions();
        let (column, row) = (x as u32, y as u32);
        if x >= 0.0 && y >= 0.0 && column < width && row < height {
            let nearest = &mut self.depth[(row * width + column) as usize];
            if depth <= *nearest {
                *nearest = depth;
                self.picture.put_pixel(
                    column,
                    row,
                    Rgba(color.extend(1.0).to_array().map(|channel| (channel * 255.0 + 0.5) as u8)),
                );
            }
        }
    }

    fn point(&mut self, (at, color): Vertex, size: f32) {
        let steps = || (0..size as usize).map(|step| step as f32 - (size - 1.0) / 2.0);
        steps().for_each(|down| steps().for_each(|right| self.plot(at.x + right, at.y + down, at.z, color)));
    }

    fn line(&mut self, from: Vertex, to: Vertex) {
        let axis = usize::from((to.0.y - from.0.y).abs() > (to.0.x - from.0.x).abs());
        let (start, end) = (from.0[axis], to.0[axis]);
        for step in start.min(end).round() as usize..start.max(end).round() as usize {
            let share = (step as f32 + 0.5 - start) / (end - start);
            let at = from.0.lerp(to.0, share);
            self.plot(at.x, at.y, at.z, (from.1 * from.0.w).lerp(to.1 * to.0.w, share) / at.w);
        }
    }

    fn triangle(&mut self, corners: [Vertex; 3]) {
        let [a, b, c] = corners.map(|(position, _)| vec2(position.x, position.y));
        let area = (b - a).perp_dot(c - a);
        let (least, most) = (a.min(b).min(c).round(), a.max(b).max(c).round());
        for row in least.y as usize..most.y as usize {
            for column in least.x as usize..most.x as usize {
                let at = vec2(column as f32 + 0.5, row as f32 + 0.5);
                let weights = [(b, c), (c, a), (a, b)].map(|(from, to)| (from - at).perp_dot(to - at) / area);
                if weights.iter().all(|&weight| weight >= 0.0) {
                    let position: Vec4 = corners.iter().zip(weights).map(|(corner, weight)| corner.0 * weight).sum();
                    let color: Vec3 =
                        corners.iter().zip(weights).map(|(corner, weight)| corner.1 * corner.0.w * weight).sum();
                    self.plot(at.x, at.y, position.z, color / position.w);
                }
            }
        }
    }
}
