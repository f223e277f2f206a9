//! Where the picture's pixels lie on the screen.

use eframe::egui::{Pos2, Rect, Vec2, vec2};

/// Where a picture of `size` pixels lies on the screen.
#[derive(Clone, Copy)]
pub struct Placement {
    pub rect: Rect,
    pub size: Vec2,
}

impl Placement {
    /// A screen position, from 0 to 1 across the picture.
    pub fn share(&self, position: Pos2) -> Vec2 {
        (position - self.rect.min) / self.rect.size()
    }

    pub fn pixel(&self, position: Pos2) -> Option<[usize; 2]> {
        let at = (self.share(position) * self.size).floor();
        (at.min_elem() >= 0.0 && at.x < self.size.x && at.y < self.size.y).then_some([at.x as usize, at.y as usize])
    }

    /// The screen rectangle of a block of pixels.
    pub fn block(&self, corner: [usize; 2], size: [usize; 2]) -> Rect {
        let pixel = self.rect.size() / self.size;
        Rect::from_min_size(self.rect.min + pair(corner) * pixel, pair(size) * pixel)
    }
}

pub fn pair([x, y]: [usize; 2]) -> Vec2 {
    vec2(x as f32, y as f32)
}
