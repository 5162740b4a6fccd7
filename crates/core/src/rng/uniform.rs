//! Uniform numbers from any generator.

use rand_core::Rng;

/// A uniform integer below `bound`, by Lemire's multiply-and-reject method.
#[inline(always)]
pub(crate) fn below<R: Rng + ?Sized>(rng: &mut R, bound: u64) -> u64 {
    let product = u128::from(rng.next_u64()) * u128::from(bound);
    if (product as u64) < bound {
        std::hint::cold_path();
        return retry(rng, bound, product);
    }
    (product >> 64) as u64
}

#[cold]
#[inline(never)]
fn retry<R: Rng + ?Sized>(rng: &mut R, bound: u64, mut product: u128) -> u64 {
    // A good generator needs this many retries less than once in 2⁶⁴ draws. A broken one must not
    // hang the game.
    const MAX_RETRIES: u32 = 64;
    let rejected_below = bound.wrapping_neg() % bound;
    for _ in 0..MAX_RETRIES {
        if product as u64 >= rejected_below {
            break;
        }
        product = u128::from(rng.next_u64()) * u128::from(bound);
    }
    (product >> 64) as u64
}

/// A uniform number from 0 up to, but not including, 1.
#[inline]
pub(crate) fn unit<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    (rng.next_u64() >> 11) as f64 / (1u64 << 53) as f64
}
