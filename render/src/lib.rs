//! The scene, the camera and picking, drawn by wgpu or as SVG and PNG. Knows nothing of the log or the window.
