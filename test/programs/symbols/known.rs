// A Rust program whose stacks and lines are known. Tests find lines by their @marks.
use std::hint::black_box;

mod engine {
    pub trait Work {
        fn work(&self) -> u64;
    }

    pub struct Job<T>(pub T);

    impl<T: Copy + Into<u64>> Work for Job<T> {
        #[inline(never)]
        fn work(&self) -> u64 {
            let mut state = self.0.into();
            for _ in 0..super::TURNS {
                state = super::black_box(state ^ 1);
            }
            state
        }
    }

    #[inline(always)]
    pub fn inlined(job: &impl Work) -> u64 {
        job.work() + 1 // @inlined
    }
}

const TURNS: u64 = if cfg!(debug_assertions) { 10_000_000 } else { 200_000_000 };

#[inline(never)]
fn outer() -> u64 {
    engine::inlined(&engine::Job(black_box(1u32))) + 1 // @outer
}

fn main() {
    black_box(outer()); // @main
}
