//! Tests of the whole product, through the command. They are one program, so that there is one link.

mod c;
mod check;
mod command;
mod fermi;
mod host;
mod ide;
mod library;
mod modern;
mod nvcc;
mod optimiser;
mod pascal;
mod ptx;
mod run;
mod runtime;
mod rust;
