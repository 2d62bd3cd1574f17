//! Independent random streams from one seed. Stored studies rely on these mappings: never change them.

use rand::{RngCore, SeedableRng};

/// The generator behind every draw.
pub type Random = rand_chacha::ChaCha8Rng;

/// The stream of replicate `index`. Streams for different purposes are independent.
pub fn random_stream(seed: u64, purpose: &str, index: usize) -> Random {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    key[8..16].copy_from_slice(&fnv1a(purpose).to_le_bytes());
    let mut random = Random::from_seed(key);
    random.set_stream(index as u64);
    random
}

/// A seed for work nested inside replicate `index`. It has 53 bits, so any JSON reader keeps it exactly.
pub fn derive_seed(seed: u64, purpose: &str, index: usize) -> u64 {
    random_stream(seed, purpose, index).next_u64() >> 11
}

/// The standard library's hasher may change between releases; this one cannot.
fn fnv1a(text: &str) -> u64 {
    text.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
