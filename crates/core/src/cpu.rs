//! The processor's special instructions, and choosing them at run time.

/// Whether the processor has AVX2, and the instructions that count, find and shift bits.
#[inline(always)]
pub fn has_fast_instructions() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        // `&` makes one branch where `&&` would make five.
        has!("avx2") & has!("bmi1") & has!("bmi2") & has!("popcnt") & has!("lzcnt")
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Runs `work` with those instructions, if the processor has them.
///
/// The compiler does not use them by default, because the first x86-64 processors lack them.
/// Only the code that is inlined into `work` gets faster.
#[allow(unsafe_code)]
#[inline(always)]
pub fn with_fast_instructions<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if has_fast_instructions() {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt,lzcnt")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has just reported all five features.
        return unsafe { enabled(work) };
    }
    work()
}

/// Starts to load the memory at `address` into the cache. Any address may be given.
#[allow(unsafe_code)]
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has this instruction, and it accepts any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
