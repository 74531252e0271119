//! The Fermi back end of gpuc.
