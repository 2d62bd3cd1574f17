//! A penalty as a function of the length `t` of a block's coefficients.

/// The slope is `lambda` up to `knee`, falls in a straight line to 0 at `end`, and has `ridge t` added throughout.
#[derive(Clone, Copy, Debug)]
pub(super) struct Profile {
    pub lambda: f64,
    pub ridge: f64,
    knee: f64,
    end: f64,
    /// How fast the slope falls between the two.
    bend: f64,
    /// A curvature of the loss that outweighs the bend.
    pub least_curvature: f64,
}

impl Profile {
    pub fn convex(lambda: f64, ridge: f64) -> Self {
        Self { lambda, ridge, knee: f64::MAX, end: f64::MAX, bend: 0.0, least_curvature: f64::MIN_POSITIVE }
    }

    /// The slope falls from `knee` to `gamma`, in units of lambda over the loss's curvature.
    pub fn folded(self, knee: f64, gamma: f64, curvature: f64) -> Self {
        let curvature = curvature.max(1e-100);
        let (unit, bend) = (self.lambda / curvature, curvature / (gamma - knee));
        Self { knee: knee * unit, end: gamma * unit, bend, least_curvature: curvature, ..self }
    }

    pub fn value(&self, t: f64) -> f64 {
        let bent = t.clamp(self.knee, self.end) - self.knee;
        self.lambda * t.min(self.end) + 0.5 * (self.ridge * t * t - self.bend * bent * bent)
    }

    pub fn slope(&self, t: f64) -> f64 {
        (self.lambda - self.bend * (t - self.knee).max(0.0)).max(0.0) + self.ridge * t
    }

    /// The second derivative, or without its concave part, that of a penalty that lies above this one.
    pub fn curvature(&self, t: f64, concave: bool) -> f64 {
        self.ridge - if concave && self.knee < t && t < self.end { self.bend } else { 0.0 }
    }

    /// The `t` that minimises `curvature t^2 / 2 - pull t` plus the penalty.
    pub fn threshold(&self, pull: f64, curvature: f64) -> f64 {
        let stiffness = curvature + self.ridge;
        let shrunken = (pull - self.lambda).max(0.0) / stiffness;
        if shrunken <= self.knee {
            shrunken
        } else if pull >= stiffness * self.end {
            pull / stiffness
        } else {
            (pull - self.lambda - self.bend * self.knee) / (stiffness - self.bend)
        }
    }
}
