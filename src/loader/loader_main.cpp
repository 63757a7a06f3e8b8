// The program raymill-loader, which raymill starts to load files. It links neither MPI nor CUDA.
#include <iostream>

#include "base/socket_archive.h"
#include "loader/loader_process.h"

int main(int argc, char** argv) {
    if (argc != 2 || std::string_view(argv[1]) != raymill::kLoaderCommand) {
        std::cerr << "raymill-loader: raymill starts this program itself; see raymill --help\n";
        return 2;
    }
    try {
        raymill::serve_loads();
    } catch (const raymill::SocketClosed&) {  // raymill has exited
    } catch (const std::exception& error) {
        std::cerr << "raymill-loader: error: " << error.what() << '\n';
    }
    return 1;
}
