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

    /// The slope falls from `knee` to `gamma`, in units of lambda over this curvature of the loss.
    pub fn folded(self, knee: f64, gamma: f64, curvature: f64) -> Self {
        let curvature = curvature.max(1e-100);
        let (unit, bend) = (self.lambda / curvature, curvature / (gamma - knee));
        Self { knee: knee * unit, end: gamma * unit, bend, least_curvature: curvature, ..self }
    }

    pub fn value(&self, t: f64) -> f64 {
        let bent = t.min(self.end).max(self.knee) - self.knee;
        self.lambda * t.min(self.end) + 0.5 * (self.ridge * t * t - self.bend * bent * bent)
    }

    pub fn slope(&self, t: f64) -> f64 {
        let falling = if t < self.end { self.lambda - self.bend * (t - self.knee).max(0.0) } else { 0.0 };
        falling + self.ridge * t
    }

    /// By how much the second derivative falls short of the ridge.
    pub fn concavity(&self, t: f64) -> f64 {
        if self.knee < t && t < self.end { self.bend } else { 0.0 }
    }

    /// A convex penalty that touches this one at `t`, and but for a constant is nowhere below it.
    pub fn tangent(&self, t: f64) -> Self {
        Self::convex(self.slope(t) - self.ridge * t, self.ridge)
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
