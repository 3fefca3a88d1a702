//! The macro that turns the table in `labels.rs` into types and functions.

use super::Dtype;

/// A type that a label can have. Its bytes are in the machine's order, as `.npy` headers say.
pub(super) trait LabelType: Copy {
    const DTYPE: Dtype;
    /// The shape of one row.
    const SHAPE: &[usize] = &[];
    type Bytes: AsRef<[u8]> + PartialEq;

    fn to_bytes(self) -> Self::Bytes;

    /// Item number `index` of an array.
    fn at(array: &[u8], index: usize) -> Self;

    /// Takes one value from the front of `bytes`. `None` if they are too short.
    #[inline(always)]
    fn take(bytes: &mut &[u8]) -> Option<Self> {
        bytes.split_off(..size_of::<Self>()).map(|value| Self::at(value, 0))
    }
}

macro_rules! numbers {
    ($($number:ty => $dtype:ident),*) => {$(
        impl LabelType for $number {
            const DTYPE: Dtype = Dtype::$dtype;
            type Bytes = [u8; size_of::<Self>()];

            #[inline(always)]
            fn to_bytes(self) -> Self::Bytes {
                self.to_ne_bytes()
            }

            #[inline(always)]
            fn at(array: &[u8], index: usize) -> Self {
                Self::from_ne_bytes(array.as_chunks().0[index])
            }
        }
    )*};
}

numbers!(u8 => Uint8, i8 => Int8, i16 => Int16, u16 => Uint16, u32 => Uint32, f32 => Float32, i64 => Int64);

/// One number for the side to move, and one for its opponent.
macro_rules! pairs {
    ($($number:ty),*) => {$(
        impl LabelType for [$number; 2] {
            const DTYPE: Dtype = <$number>::DTYPE;
            const SHAPE: &[usize] = &[2];
            type Bytes = [u8; size_of::<Self>()];

            #[inline(always)]
            fn to_bytes(self) -> Self::Bytes {
                let numbers = self.map(LabelType::to_bytes);
                std::array::from_fn(|index| numbers.as_flattened()[index])
            }

            #[inline(always)]
            fn at(array: &[u8], index: usize) -> Self {
                [<$number>::at(array, 2 * index), <$number>::at(array, 2 * index + 1)]
            }
        }
    )*};
}

pairs!(i8, f32);

impl LabelType for bool {
    const DTYPE: Dtype = Dtype::Bool;
    type Bytes = [u8; 1];

    #[inline(always)]
    fn to_bytes(self) -> [u8; 1] {
        [self.into()]
    }

    #[inline(always)]
    fn at(array: &[u8], index: usize) -> Self {
        array[index] != 0
    }
}

macro_rules! label_table {
    ($(
        $(#[$doc:meta])*
        $column:ident => $field:ident: $type:ty {
            array: $array:literal, unknown: $unknown:expr, merge: $merge:ty,
            optional: $optional:literal, relabelled: $relabelled:literal
        }
    )*) => {
        use $crate::rows::label_table::LabelType;
        use $crate::rows::merge::MergeRule;

        /// The labels of one row.
        #[derive(Clone, Copy, Debug)]
        pub struct Labels {
            $($(#[$doc])* pub $field: $type,)*
            /// How many moves the row's soft policy has. `Rows` keeps this up to date.
            pub soft_moves: u16,
        }

        /// One of the fields of [`Labels`], as an array of a dataset.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum LabelColumn {
            $($column,)*
        }

        impl LabelColumn {
            pub const ALL: &[Self] = &[$(Self::$column),*];

            pub fn array(self) -> $crate::ArrayName {
                $crate::ArrayName::new(match self { $(Self::$column => $array,)* })
            }

            pub fn spec(self) -> $crate::ArraySpec {
                let (dtype, shape) = match self { $(Self::$column => (<$type>::DTYPE, <$type>::SHAPE),)* };
                $crate::ArraySpec { dtype, shape: shape.to_vec() }
            }

            #[inline]
            pub fn row_bytes(self) -> usize {
                match self { $(Self::$column => size_of::<$type>(),)* }
            }

            pub fn is_optional(self) -> bool {
                match self { $(Self::$column => $optional,)* }
            }

            pub fn is_relabelled(self) -> bool {
                match self { $(Self::$column => $relabelled,)* }
            }

            /// Appends this column of `rows`, as its array stores it.
            pub fn write(self, rows: &[Labels], out: &mut Vec<u8>) {
                match self {
                    $(Self::$column => out.extend(rows.iter().flat_map(|row| row.$field.to_bytes())),)*
                }
            }
        }

        // The spilled form has one bit of a `u16` for each column.
        const _: () = assert!(LabelColumn::ALL.len() <= 16);

        impl Labels {
            pub const UNKNOWN: Self = Self { $($field: $unknown,)* soft_moves: 0 };

            /// Reads one row. `array_of` gives a column's data, or `None` if the dataset lacks it.
            #[inline(always)]
            pub fn read<'a>(array_of: impl Fn(LabelColumn) -> Option<&'a [u8]>, row: usize) -> Self {
                Self {
                    $($field: match array_of(LabelColumn::$column) {
                        Some(array) => <$type>::at(array, row),
                        None => $unknown,
                    },)*
                    soft_moves: 0,
                }
            }

            /// Makes the columns that a labeller replaces unknown.
            #[inline]
            pub(super) fn clear_relabelled(&mut self) {
                $(if $relabelled {
                    self.$field = $unknown;
                })*
            }

            /// The room that [`Labels::spill`] needs.
            pub const MAX_SPILLED_BYTES: usize = size_of::<u16>() $(+ size_of::<$type>())*;

            /// Writes the form in which a sorted job spills the labels, and returns its length. It
            /// is a mask of the columns that are known, and then their values.
            #[inline(always)]
            pub fn spill(&self, out: &mut [u8; Self::MAX_SPILLED_BYTES]) -> usize {
                let mut known = 0_u16;
                let mut length = size_of::<u16>();
                $(
                    // An unknown value is written too, and then overwritten. That needs no branch.
                    let bytes = self.$field.to_bytes();
                    out[length..][..size_of::<$type>()].copy_from_slice(bytes.as_ref());
                    let is_known = bytes != Self::UNKNOWN.$field.to_bytes();
                    known |= u16::from(is_known) << LabelColumn::$column as u16;
                    length += size_of::<$type>() * usize::from(is_known);
                )*
                out[..2].copy_from_slice(&known.to_bytes());
                length
            }

            /// Takes what [`Labels::spill`] wrote from the front of `bytes`.
            #[inline(always)]
            pub fn unspill(bytes: &mut &[u8]) -> Option<Self> {
                let known = u16::take(bytes)?;
                let mut labels = Self::UNKNOWN;
                $(if known & 1 << LabelColumn::$column as u16 != 0 {
                    labels.$field = <$type>::take(bytes)?;
                })*
                Some(labels)
            }
        }

        /// The labels of several rows of one position, on their way to becoming one row.
        #[derive(Default)]
        pub struct LabelSums {
            $($field: $merge,)*
        }

        impl LabelSums {
            /// A row that was merged before counts as often as its `count` says.
            #[inline]
            pub fn add(&mut self, labels: &Labels) {
                $(self.$field.add(labels.$field, labels.count);)*
            }

            /// The merged labels. `first` are those of the earliest row.
            #[inline]
            pub fn merged(&self, first: &Labels) -> Labels {
                Labels { $($field: self.$field.merged(first.$field),)* soft_moves: 0 }
            }
        }
    };
}

pub(super) use label_table;
