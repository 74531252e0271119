//! Pascal.
