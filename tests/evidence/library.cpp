#include "idioms.h"

#include <atomic>
#include <barrier>
#include <chrono>
#include <future>
#include <iostream>
#include <latch>
#include <memory>
#include <semaphore>
#include <thread>
#include <vector>

#define PAIR(name) static __attribute__((noinline)) void name()

static void nap()
{
    std::this_thread::sleep_for(std::chrono::microseconds(NAP));
}

template <class Earlier, class Later> static void run(Earlier earlier, Later later)
{
    std::thread first(earlier), second(later);
    first.join();
    second.join();
}

template <class Signal, class Wait> static void take_turns(Signal signal, Wait wait)
{
    run([&] { CALL(), signal(); },
        [&] {
            nap();
            if (wait())
                CALL();
            KEEP_FRAME();
        });
}

/* Either call of a lucky pair may come second, and findings at one place are merged. */
#define ONLY_CALL                                                                                  \
    [] {                                                                                           \
        CALL();                                                                                    \
        KEEP_FRAME();                                                                              \
    }

PAIR(right_look_once)
{
    std::atomic<bool> flag{false};
    take_turns([&] { flag = true; }, [&] { return flag.load(std::memory_order_acquire); });
}

PAIR(right_atomic_wait)
{
    std::atomic<int> flag{0};
    take_turns([&] { flag = 1, flag.notify_all(); }, [&] { return flag.wait(0), true; });
}

PAIR(right_atomic_reference)
{
    int flag = 0;
    take_turns([&] { std::atomic_ref<int>(flag).store(1); },
               [&] { return std::atomic_ref<int>(flag).load(); });
}

PAIR(right_latch)
{
    std::latch latch(1);
    take_turns([&] { latch.count_down(); }, [&] { return latch.wait(), true; });
}

PAIR(right_barrier)
{
    std::barrier barrier(2);
    take_turns([&] { barrier.arrive_and_wait(); }, [&] { return barrier.arrive_and_wait(), true; });
}

PAIR(right_semaphore)
{
    std::binary_semaphore semaphore(0);
    take_turns([&] { semaphore.release(); }, [&] { return semaphore.try_acquire(); });
}

PAIR(right_future)
{
    std::promise<void> promise;
    std::future<void> future = promise.get_future();
    take_turns([&] { promise.set_value(); }, [&] { return future.wait(), true; });
}

PAIR(right_last_owner)
{
    struct Owned {
        ~Owned()
        {
            CALL();
        }
    };
    auto one = std::make_shared<Owned>(), other = one;
    run([&] { CALL(), one.reset(); }, [&] { nap(), other.reset(); });
}

PAIR(right_static_initialiser)
{
    auto once = [] {
        static int result = CALL();
        return result;
    };
    std::thread first(once);
    nap();
    once();
    CALL();
    first.join();
}

PAIR(lucky_sleep)
{
    run(ONLY_CALL, [] {
        nap();
        CALL();
        KEEP_FRAME();
    });
}

PAIR(lucky_at_once)
{
    run(ONLY_CALL, [] {
        CALL();
        KEEP_FRAME();
    });
}

static void lucky_plain_function(int count)
{
    std::vector<double> values(count, 1.0);
    double sum = 0;
    for (double value : values)
        sum += value;
    std::cerr << "sum " << sum << std::endl;
    CALL();
    KEEP_FRAME();
}

PAIR(start_plain_function)
{
    std::thread second(lucky_plain_function, 100000);
    CALL();
    second.join();
}

PAIR(lucky_watching_the_clock)
{
    run(ONLY_CALL, [] {
        auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(NAP);
        while (std::chrono::steady_clock::now() < end)
            continue;
        CALL();
        KEEP_FRAME();
    });
}

PAIR(lucky_pool)
{
    std::vector<std::thread> pool;
    pool.reserve(2);
    for (int i = 0; i < 2; i++)
        pool.emplace_back([] {
            CALL();
            KEEP_FRAME();
        });
    for (std::thread &thread : pool)
        thread.join();
}

int main(int argc, char **argv)
{
    start_serialized(&argc, &argv);
    right_look_once();
    right_atomic_wait();
    right_atomic_reference();
    right_latch();
    right_barrier();
    right_semaphore();
    right_future();
    right_last_owner();
    right_static_initialiser();
    lucky_sleep();
    lucky_at_once();
    start_plain_function();
    lucky_watching_the_clock();
    lucky_pool();
    MPI_Finalize();
}
