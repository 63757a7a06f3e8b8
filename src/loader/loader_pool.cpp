#include "loader/loader_pool.h"

namespace raymill {

class LoaderPool::Loan {
  public:
    explicit Loan(LoaderPool& pool) : process(pool.free_.pop().value()), pool_(pool) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() { pool_.free_.push(process); }

    LoaderProcess* process;

  private:
    LoaderPool& pool_;
};

LoaderPool::LoaderPool(std::size_t size, LoadLimits limits,
                       const std::function<bool()>& is_stopping) {
    for (std::size_t i = 0; i < size; ++i)
        free_.push(&processes_.emplace_back(limits, is_stopping));
}

LoaderPool::EarlyLoad LoaderPool::start(const LoadRequest& request) {
    auto loan = std::make_unique<Loan>(*this);
    return {request,
            std::async(std::launch::async, [this, request, held = std::move(loan)]() mutable {
                const std::unique_ptr<Loan> own = std::move(held);
                return load_in(*own->process, request);
            })};
}

LoadedFile LoaderPool::load(const LoadRequest& request) {
    for (EarlyLoad& early : early_) {
        if (early.file.valid() && early.request == request) return early.file.get();
    }
    return load_in(*Loan(*this).process, request);
}

// A file is blamed for a kill only if no other was loading.
LoadedFile LoaderPool::load_in(LoaderProcess& process, const LoadRequest& request) {
    try {
        const std::shared_lock lock(memory_);
        return process.load(request);
    } catch (const LoaderKilled&) {
        const std::unique_lock lock(memory_);
        return process.load(request);
    }
}

}  // namespace raymill
