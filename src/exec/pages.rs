//! Memory that comes straight from the system.

use std::io;

use memmap2::MmapMut;

const HUGE_PAGE_BYTES: usize = 2 << 20;
/// With fewer bytes than this, too much of a huge page would be wasted.
pub(crate) const MIN_BYTES_IN_HUGE_PAGES: usize = 2 * HUGE_PAGE_BYTES;

/// Maps at least `length` zeroed bytes. A large map asks for huge pages. Only the pages that are
/// used take memory, and they go back to the system when the map is dropped.
pub(crate) fn map_pages(length: usize) -> io::Result<MmapMut> {
    let map = MmapMut::map_anon(length.max(1).next_multiple_of(HUGE_PAGE_BYTES))?;
    #[cfg(target_os = "linux")]
    if length >= MIN_BYTES_IN_HUGE_PAGES {
        _ = map.advise(memmap2::Advice::HugePage);
    }
    Ok(map)
}
