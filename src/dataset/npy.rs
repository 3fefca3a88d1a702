//! The headers of `.npy` files.

use std::io;

use kifuset_core::{ArraySpec, Dtype};
use ndarray_npy::npy::header::{Header, Layout};
use ndarray_npy::{WritableElement, WriteNpyError};
use py_literal::Value as PyValue;

/// The header of an array of this many rows, in this machine's byte order.
pub(super) fn header(spec: &ArraySpec, rows: u64) -> Header {
    let order = if cfg!(target_endian = "little") { '<' } else { '>' };
    // For the types that Rust lacks.
    let named = |name: &str| PyValue::String(format!("{order}{name}"));
    let type_descriptor = match spec.dtype {
        Dtype::Bool => bool::type_descriptor(),
        Dtype::Uint8 => u8::type_descriptor(),
        Dtype::Int8 => i8::type_descriptor(),
        Dtype::Int16 => i16::type_descriptor(),
        Dtype::Uint16 => u16::type_descriptor(),
        Dtype::Uint32 => u32::type_descriptor(),
        Dtype::Float32 => f32::type_descriptor(),
        Dtype::Int64 => i64::type_descriptor(),
        Dtype::Int32 => i32::type_descriptor(),
        Dtype::Uint64 => u64::type_descriptor(),
        Dtype::Float64 => f64::type_descriptor(),
        Dtype::Float16 => named("f2"),
        Dtype::Complex64 => named("c8"),
        Dtype::Complex128 => named("c16"),
    };
    let shape = [&[rows as usize], &spec.shape[..]].concat();
    Header { type_descriptor, layout: Layout::Standard, shape }
}

pub(super) fn header_bytes(spec: &ArraySpec, rows: u64) -> io::Result<Vec<u8>> {
    header(spec, rows).to_bytes().map_err(|error| io::Error::other(WriteNpyError::from(error)))
}
