//! The C, Pascal and PTX front ends of gpuc.
