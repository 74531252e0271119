//! The PTX back end of gpuc.
