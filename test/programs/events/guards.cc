// Contends for a std::mutex on the heap through its guards.
#include <chrono>
#include <future>
#include <memory>
#include <mutex>
#include <thread>

struct Cache {
    std::mutex mutex;
    std::promise<void> is_held;
};

__attribute__((noinline)) static void refill(Cache &cache)
{
    std::unique_lock<std::mutex> guard(cache.mutex);
    cache.is_held.set_value();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

__attribute__((noinline)) static void look_up(Cache &cache)
{
    std::lock_guard<std::mutex> guard(cache.mutex);
}

int main()
{
    auto cache = std::make_unique<Cache>();
    std::thread holder(refill, std::ref(*cache));
    cache->is_held.get_future().wait();
    look_up(*cache);
    holder.join();
}
