//! Runs PTX and Fermi machine code on the CPU.
