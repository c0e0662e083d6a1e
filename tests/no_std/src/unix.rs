//! The start, heap and panic handler on the C library, where the checks can run.
#![expect(unsafe_code, reason = "without std, C's symbols must be named by hand")]

use core::{ffi::c_int, panic::PanicInfo};
use libc_print::{libc_eprintln, libc_println};

#[global_allocator]
static HEAP: libc_alloc::LibcAlloc = libc_alloc::LibcAlloc;

#[link(name = "c")]
unsafe extern "C" {
    safe fn abort() -> !;
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    crate::checks::run();
    libc_println!("no_std: ok");
    0
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    libc_eprintln!("{}", info);
    abort()
}

// The prebuilt `alloc` refers to these two for unwinding. Panics abort, so neither is called.

#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {
    abort()
}

#[unsafe(no_mangle)]
extern "C" fn _Unwind_Resume() {
    abort()
}
