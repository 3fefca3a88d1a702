//! How much memory the process may use, with the system's cache of its files.

/// The least of the machine's memory and the limits of the process's control groups. Containers
/// and Slurm set such limits.
#[cfg(target_os = "linux")]
pub(super) fn allowed_memory() -> u64 {
    use std::fs::read_to_string;
    use std::path::Path;

    let machine = rustix::system::sysinfo();
    let mut allowed = machine.totalram as u64 * u64::from(machine.mem_unit);
    for line in read_to_string("/proc/self/cgroup").unwrap_or_default().lines() {
        let (root, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", "memory.max", group),
            [_, "memory", group] => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => continue,
        };
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let limit = read_to_string(Path::new(root).join(group).join(file)).unwrap_or_default();
            allowed = allowed.min(limit.trim().parse().unwrap_or(u64::MAX));
        }
    }
    allowed
}

/// Other systems are not asked, so every dataset is taken to fit.
#[cfg(not(target_os = "linux"))]
pub(super) fn allowed_memory() -> u64 {
    u64::MAX
}
