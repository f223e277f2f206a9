//! The orbit camera for 3-D vertices.

use crate::plan::job::Geometry;
use glam::Mat4;
use glam::Vec3;

/// It looks at the origin, and from the start sees all of the cube from -1 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub yaw: f32,
    pub pitch: f32,
    pub distance: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self { yaw: -0.5, pitch: 0.5, distance: 3.4 }
    }
}

impl Camera {
    /// From a vertex to clip space. Two-component vertices are there already.
    pub fn matrix(&self, geometry: &Geometry) -> Mat4 {
        if geometry.positions.1.components == 2 {
            return Mat4::IDENTITY;
        }
        let aspect = geometry.size[0] as f32 / geometry.size[1] as f32;
        // The narrower side sees 45 degrees.
        let vertical = 2.0 * (22.5f32.to_radians().tan() / aspect.min(1.0)).atan();
        glam::camera::rh::proj::opengl::perspective(vertical, aspect, self.distance / 50.0, self.distance * 50.0)
            * Mat4::from_translation(Vec3::NEG_Z * self.distance)
            * Mat4::from_rotation_x(self.pitch)
            * Mat4::from_rotation_y(self.yaw)
    }
}
