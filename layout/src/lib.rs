//! Box sizes, placement, routing and line checks. Knows nothing of SQL, the GPU or the disk.
