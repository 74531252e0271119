//! The PTX instruction set: its table and parser.
