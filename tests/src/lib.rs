//! What the tests of several crates share: database servers and samples.
