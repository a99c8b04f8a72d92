// Computes on two threads, unwinds a panic and runs a child. With an argument it overflows its
// stack, which Rust's runtime reports from a handler on a small alternate stack.
#[inline(never)]
fn hot_loop(rounds: u64) -> u64 {
    (0..rounds).fold(1u64, |state, i| (state ^ (state >> 7)).wrapping_mul(31).wrapping_add(i))
}

#[allow(unconditional_recursion)]
fn descend(depth: &u64) -> u64 {
    let next = unsafe { std::ptr::read_volatile(depth) } + 1;
    descend(&next) ^ unsafe { std::ptr::read_volatile(&next) }
}

fn main() {
    let rounds = 200_000_000 + std::env::args().count() as u64;
    let other = std::thread::spawn(move || hot_loop(rounds + 1));
    println!("{} {}", hot_loop(rounds), other.join().unwrap());
    std::panic::set_hook(Box::new(|_| {}));
    println!("{}", std::panic::catch_unwind(|| panic!("expected")).is_err());
    println!("{:?}", std::process::Command::new("true").status().unwrap());
    if std::env::args().count() > 1 {
        println!("{}", descend(&0));
    }
}
