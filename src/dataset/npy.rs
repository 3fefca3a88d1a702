//! The headers of `.npy` files.

use std::io;

use kifuset_core::{ArraySpec, Dtype};
use ndarray_npy::npy::header::{Header, Layout};
use ndarray_npy::{WritableElement, WriteNpyError};

/// The header of an array of this many rows, in this machine's byte order.
pub(super) fn header(spec: &ArraySpec, rows: u64) -> Header {
    let type_descriptor = match spec.dtype {
        Dtype::Bool => bool::type_descriptor(),
        Dtype::Uint8 => u8::type_descriptor(),
        Dtype::Int8 => i8::type_descriptor(),
        Dtype::Int16 => i16::type_descriptor(),
        Dtype::Uint16 => u16::type_descriptor(),
        Dtype::Uint32 => u32::type_descriptor(),
        Dtype::Float32 => f32::type_descriptor(),
        Dtype::Int64 => i64::type_descriptor(),
    };
    let shape = [&[rows as usize], &spec.shape[..]].concat();
    Header { type_descriptor, layout: Layout::Standard, shape }
}

pub(super) fn header_bytes(spec: &ArraySpec, rows: u64) -> io::Result<Vec<u8>> {
    header(spec, rows).to_bytes().map_err(|error| io::Error::other(WriteNpyError::from(error)))
}
