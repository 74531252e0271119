//! `gpuc run` and the emulator.
