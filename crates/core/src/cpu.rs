//! Choosing the processor's instructions at run time.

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
