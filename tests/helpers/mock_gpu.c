// A Vulkan driver that passes everything on to Mesa's software one, and calls it a discrete GPU.
// It fails as GPUs do, with Vulkan's own errors, according to the environment:
//   MOCK_GPU_LOST_WHILE=path   the device is lost while that file exists
//   MOCK_GPU_LARGEST=bytes     a larger allocation finds no memory
//   MOCK_GPU_HAS_NO_SCREEN=1   it cannot present to a window
// The little that it needs of Vulkan is declared here, so that building it takes no headers.
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SUCCESS = 0, OUT_OF_DEVICE_MEMORY = -2, DEVICE_LOST = -4, DISCRETE_GPU = 2 };

// The leading fields of Vulkan's structures.
typedef struct { uint32_t versions_and_ids[4], type; char name[256]; } Properties;
typedef struct { uint32_t kind; void *next; Properties properties; } Properties2;
typedef struct { uint32_t kind; void *next; uint64_t size; } Allocation;

typedef void *Lookup(void *owner, const char *name);

static Lookup *mesa_lookup_on_device;
static void (*mesa_describe)(void *, Properties *);
static void (*mesa_describe2)(void *, Properties2 *);
static int (*mesa_submit)(void *, uint32_t, void *, uint64_t);
static int (*mesa_allocate)(void *, Allocation *, void *, void *);
static int (*mesa_can_present)(void *, uint32_t, uint64_t, uint32_t *);

static void disguise(Properties *properties) {
    properties->type = DISCRETE_GPU;
    strcpy(properties->name, "Mock GPU");
}

static void describe(void *gpu, Properties *answer) {
    mesa_describe(gpu, answer);
    disguise(answer);
}

static void describe2(void *gpu, Properties2 *answer) {
    mesa_describe2(gpu, answer);
    disguise(&answer->properties);
}

static int submit(void *queue, uint32_t count, void *work, uint64_t fence) {
    const char *path = getenv("MOCK_GPU_LOST_WHILE");
    return path && access(path, F_OK) == 0 ? DEVICE_LOST : mesa_submit(queue, count, work, fence);
}

static int allocate(void *device, Allocation *wanted, void *callbacks, void *memory) {
    const char *largest = getenv("MOCK_GPU_LARGEST");
    if (largest && wanted->size > strtoull(largest, NULL, 10)) return OUT_OF_DEVICE_MEMORY;
    return mesa_allocate(device, wanted, callbacks, memory);
}

static int can_present(void *gpu, uint32_t family, uint64_t surface, uint32_t *answer) {
    *answer = 0;
    if (getenv("MOCK_GPU_HAS_NO_SCREEN")) return SUCCESS;
    return mesa_can_present(gpu, family, surface, answer);
}

static Lookup lookup_on_device;

// Our function of that name, if we have one. It will call Mesa's.
static void *ours_or(void *mesas, const char *name) {
    const struct { const char *name; void *ours, *place_for_mesas; } table[] = {
        {"vkGetDeviceProcAddr", lookup_on_device, &mesa_lookup_on_device},
        {"vkGetPhysicalDeviceProperties", describe, &mesa_describe},
        {"vkGetPhysicalDeviceProperties2", describe2, &mesa_describe2},
        {"vkQueueSubmit", submit, &mesa_submit},
        {"vkAllocateMemory", allocate, &mesa_allocate},
        {"vkGetPhysicalDeviceSurfaceSupportKHR", can_present, &mesa_can_present},
    };
    for (size_t row = 0; mesas && row < sizeof table / sizeof *table; row++) {
        if (strcmp(name, table[row].name) == 0) {
            memcpy(table[row].place_for_mesas, &mesas, sizeof mesas);
            return table[row].ours;
        }
    }
    return mesas;
}

static void *lookup_on_device(void *device, const char *name) {
    return ours_or(mesa_lookup_on_device(device, name), name);
}

static void *from_mesa(const char *name) {
    return dlsym(dlopen("libvulkan_lvp.so", RTLD_NOW), name);
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
    Lookup *lookup = from_mesa(__func__);
    return ours_or(lookup(instance, name), name);
}

int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    int (*negotiate)(uint32_t *) = from_mesa(__func__);
    return negotiate(version);
}
