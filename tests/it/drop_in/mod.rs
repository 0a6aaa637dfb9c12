//! tfw in the engine's place: the same output, exit codes and interrupts.

mod differential;
mod engine_lookup;
mod identity;
mod interrupts;
mod killed;
mod one_run;
mod outliving;
mod pasting;
mod settings;
mod terminal;
