//! The Fermi instruction set: its table, assembler, disassembler and cubins.
