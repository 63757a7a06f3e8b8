#pragma once

#include <condition_variable>
#include <deque>
#include <limits>
#include <mutex>
#include <optional>

namespace raymill {

// A bounded queue between threads. It blocks producers when consumers fall behind.
template <class Item>
class Queue {
  public:
    explicit Queue(std::size_t capacity = std::numeric_limits<std::size_t>::max())
        : capacity_(capacity) {}

    // Waits until the item's weight fits. An empty queue takes any item.
    void push(Item item, std::size_t weight = 1) {
        std::unique_lock lock(mutex_);
        has_room_.wait(lock, [&] { return items_.empty() || weight_ + weight <= capacity_; });
        items_.emplace_back(std::move(item), weight);
        weight_ += weight;
        has_items_.notify_one();
    }

    // Waits for an item. Returns nothing once the queue is closed and empty.
    std::optional<Item> pop() {
        std::unique_lock lock(mutex_);
        has_items_.wait(lock, [&] { return closed_ || !items_.empty(); });
        return take();
    }

    std::optional<Item> try_pop() {
        const std::lock_guard lock(mutex_);
        return take();
    }

    // Tells consumers that nothing more will be pushed.
    void close() {
        const std::lock_guard lock(mutex_);
        closed_ = true;
        has_items_.notify_all();
    }

  private:
    std::optional<Item> take() {
        if (items_.empty()) return std::nullopt;
        std::optional<Item> item = std::move(items_.front().first);
        weight_ -= items_.front().second;
        items_.pop_front();
        has_room_.notify_all();
        return item;
    }

    std::mutex mutex_;
    std::condition_variable has_items_, has_room_;
    std::deque<std::pair<Item, std::size_t>> items_;
    std::size_t capacity_;
    std::size_t weight_ = 0;
    bool closed_ = false;
};

}  // namespace raymill
