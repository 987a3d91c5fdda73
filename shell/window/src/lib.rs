//! The designer: the canvas and its panels. Holds no schema logic.
