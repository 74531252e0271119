//! Wrappers for the pointers that C passes to a call.

use std::ffi::{CStr, c_char, c_void};

use crate::status::{Outcome, Status};

/// A pointer that is null, or through which one `T` may be read and, if `IS_WRITABLE`, written. Safe code cannot make
/// one: it comes from the caller, or from an unsafe method. No reference is formed, so two of them may alias.
#[repr(transparent)]
pub struct Pointer<T, const IS_WRITABLE: bool>(*mut T);

pub type In<T> = Pointer<T, false>;
pub type Out<T> = Pointer<T, true>;
/// A C string.
pub type Text = In<c_char>;
/// The data for a program's callback. This library never dereferences it.
pub type UserData = In<c_void>;

// SAFETY: what the pointer refers to is the caller's to keep alive and to order, on whichever thread.
unsafe impl<T, const IS_WRITABLE: bool> Send for Pointer<T, IS_WRITABLE> {}
// SAFETY: as above.
unsafe impl<T, const IS_WRITABLE: bool> Sync for Pointer<T, IS_WRITABLE> {}

impl<T, const IS_WRITABLE: bool> Clone for Pointer<T, IS_WRITABLE> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const IS_WRITABLE: bool> Copy for Pointer<T, IS_WRITABLE> {}

impl<T, const IS_WRITABLE: bool> Pointer<T, IS_WRITABLE> {
    pub const NULL: Self = Pointer(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    /// The pointer is null, or is also valid for a `U`.
    pub unsafe fn cast<U>(self) -> Pointer<U, IS_WRITABLE> {
        Pointer(self.0.cast())
    }

    /// # Safety
    /// The pointer is null, or starts an array that has this index.
    pub unsafe fn at(self, index: usize) -> Self {
        Pointer(if self.is_null() { self.0 } else { self.0.wrapping_add(index) })
    }

    fn checked(self) -> Outcome<*mut T> {
        if self.is_null() { Err(Status::InvalidValue) } else { Ok(self.0) }
    }

    pub fn get(self) -> Outcome<T>
    where
        T: Copy,
    {
        // SAFETY: the type's invariant. Pascal's records may be packed.
        Ok(unsafe { self.checked()?.read_unaligned() })
    }

    /// # Safety
    /// The pointer is null, or starts an array of `count` elements.
    pub unsafe fn list(self, count: usize) -> Outcome<Vec<T>>
    where
        T: Copy,
    {
        // SAFETY: the caller's promise.
        (0..count).map(|index| unsafe { self.at(index) }.get()).collect()
    }
}

impl<T> Out<T> {
    pub fn read_only(self) -> In<T> {
        Pointer(self.0)
    }

    pub fn set(self, value: T) -> Outcome {
        // SAFETY: as in `get`.
        unsafe { self.checked()?.write_unaligned(value) };
        Ok(())
    }

    /// Writes an optional result, unless the pointer is null.
    pub fn set_optional(self, value: T) {
        _ = self.set(value);
    }

    /// # Safety
    /// The pointer is null, or starts an array with room for all the values.
    pub unsafe fn set_list(self, values: impl IntoIterator<Item = T>) -> Outcome {
        // SAFETY: the caller's promise.
        values.into_iter().enumerate().try_for_each(|(index, value)| unsafe { self.at(index) }.set(value))
    }
}

impl In<u8> {
    /// # Safety
    /// The pointer is null, or starts `len` bytes that stay as they are for `'a`.
    pub unsafe fn bytes<'a>(self, len: usize) -> Outcome<&'a [u8]> {
        // SAFETY: the caller's promise.
        Ok(if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.checked()?, len) } })
    }
}

impl Text {
    pub fn text(self) -> Outcome<String> {
        // SAFETY: the type's invariant.
        Ok(unsafe { CStr::from_ptr(self.checked()?) }.to_string_lossy().into_owned())
    }
}

impl Out<u8> {
    /// Writes as much of the text as fits, with a final zero, and returns the number of bytes before the zero.
    ///
    /// # Safety
    /// The pointer is null, or starts `capacity` bytes.
    pub unsafe fn write(self, capacity: usize, text: &str) -> Outcome<usize> {
        let kept = text.len().min(capacity.checked_sub(1).ok_or(Status::InvalidValue)?);
        // SAFETY: the caller's promise.
        unsafe { self.set_list(text.bytes().take(kept).chain([0])) }.map(|()| kept)
    }
}
