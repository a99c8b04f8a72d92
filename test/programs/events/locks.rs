// Waits for Rust's locks and prints "function microseconds", beside workers that only idle. With an
// argument it then hangs.
use std::sync::{mpsc, Arc, Barrier, Condvar, Mutex, RwLock};
use std::thread::{sleep, spawn};
use std::time::{Duration, Instant};

static SHARED: Mutex<()> = Mutex::new(());
static TABLE: RwLock<()> = RwLock::new(());
static KEPT: Mutex<Vec<Box<[u8; 5000]>>> = Mutex::new(Vec::new());
const HOLD: Duration = Duration::from_millis(150);

macro_rules! contend {
    ($holder:ident, $hold:expr, $waiter:ident, $wait:expr) => {
        #[inline(never)]
        fn $holder(held: &Barrier) {
            let guard = $hold.unwrap();
            held.wait();
            sleep(HOLD);
            drop(guard);
        }
        #[inline(never)]
        fn $waiter() {
            let start = Instant::now();
            let _guard = $wait.unwrap();
            println!("{} {}", stringify!($waiter), start.elapsed().as_micros());
        }
        let held = Arc::new(Barrier::new(2));
        let theirs = held.clone();
        let holder = spawn(move || $holder(&theirs));
        held.wait();
        $waiter();
        holder.join().unwrap();
    };
}

// A condition variable's counter passes through every value that a lock's word can have.
fn idle() {
    let pair = Arc::new((Mutex::new(()), Condvar::new()));
    let (sender, receiver) = mpsc::channel::<()>();
    let theirs = pair.clone();
    spawn(move || loop {
        drop(theirs.1.wait(theirs.0.lock().unwrap()));
    });
    spawn(move || while receiver.recv().is_ok() {});
    for _ in 0..4 {
        sleep(Duration::from_millis(60));
        pair.1.notify_one();
        sender.send(()).unwrap();
    }
    std::mem::forget(sender);
}

#[inline(never)]
fn keeps_a_box() {
    let block = Box::new([1u8; 5000]);
    KEPT.lock().unwrap().push(block);
}

fn main() {
    idle();
    keeps_a_box();
    contend!(holds_mutex, SHARED.lock(), wants_mutex, SHARED.lock());
    contend!(holds_for_writing, TABLE.write(), wants_to_read, TABLE.read());
    contend!(holds_for_reading, TABLE.read(), wants_to_write, TABLE.write());
    if std::env::args().len() > 1 {
        let _first = SHARED.lock();
        let _second = SHARED.lock();
    }
}
