//! The start, heap and panic handler for a microcontroller. This build is linked and never run, so
//! its heap is given no memory.
#![expect(unsafe_code, reason = "the linker finds the entry point by its name")]

use core::panic::PanicInfo;
use talc::{ErrOnOom, Talc, Talck};

#[global_allocator]
static HEAP: Talck<spin::Mutex<()>, ErrOnOom> = Talc::new(ErrOnOom).lock();

#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    crate::checks::run();
    halt()
}

#[panic_handler]
fn panic(_: &PanicInfo) -> ! {
    halt()
}

fn halt() -> ! {
    loop {
        core::hint::spin_loop();
    }
}
