#include "rects/classes.h"

#include <math.h>

#include "rects/formats/number.h"

bool class_names_set(ClassNames *names, uint32_t id, Span text, Report *report) {
    uint32_t name = names_add(&names->names, text, report);
    while (names->name_of_class.count <= id && !failed(report))
        (void)ARRAY_APPEND(names->name_of_class, NO_NAME, report);
    if (failed(report))
        return false;
    names->name_of_class.items[id] = name;
    return name < names->class_of_name.count || ARRAY_APPEND(names->class_of_name, id, report);
}

static Span name_of(const ClassNames *names, size_t id) {
    uint32_t name = names->name_of_class.items[id];
    return name == NO_NAME ? span_of("") : names_text(&names->names, name);
}

bool class_names_equal(const ClassNames *a, const ClassNames *b) {
    bool is_equal = a->name_of_class.count == b->name_of_class.count &&
                    a->keypoint_count == b->keypoint_count &&
                    a->keypoint_values == b->keypoint_values;
    for (size_t id = 0; is_equal && id < a->name_of_class.count; id++)
        is_equal = span_is(name_of(a, id), name_of(b, id).start);
    return is_equal;
}

bool class_names_make_categories(ClassNames *names, Report *report) {
    uint32_t *name_of_class = names->name_of_class.items;
    for (uint32_t id = 0; id < names->name_of_class.count; id++) {
        uint32_t name = name_of_class[id], number = (uint32_t)names->category_ids.count;
        if (name == NO_NAME)
            continue;
        if (!ARRAY_APPEND(names->category_ids, id, report))
            return false;
        name_of_class[number] = name;
        if (names->class_of_name.items[name] == id)
            names->class_of_name.items[name] = number;
    }
    names->name_of_class.count = names->category_ids.count;
    return true;
}

void class_names_release(ClassNames *names) {
    names_release(&names->names);
    free(names->name_of_class.items);
    free(names->class_of_name.items);
    free(names->category_ids.items);
    free(names->flip_idx.items);
    *names = (ClassNames){0};
}

static bool may_be_off_by_one(const BoxList *list, const ClassNames *names) {
    return list->is_coco && !names->states_ids &&
           names_find(&list->class_keys, span_of("0")) == NO_NAME &&
           index_among(names_text(&names->names, 0),
                       "background __background__ _background_ bg ??? n/a unlabeled") < 0;
}

// Returns the name of a class that the list gives as a number, or NO_NAME. Only YOLO's numbers
// count through COCO's categories; all others are their ids.
static uint32_t name_of_number(const BoxList *list, const ClassNames *names, uint64_t number) {
    if (names->category_ids.count && !list->is_yolo && number <= MAX_CLASS_ID) {
        const uint32_t *id = bsearch(&(uint32_t){(uint32_t)number}, names->category_ids.items,
                                     names->category_ids.count, sizeof *id, compare_u32);
        number = id ? (uint64_t)(id - names->category_ids.items) : NO_NAME;
    }
    return number < names->name_of_class.count ? names->name_of_class.items[number] : NO_NAME;
}

// A colour follows from the class and --names alone, so it is the same in every file and shard.
bool name_classes(BoxList *list, const ClassNames *names, Report *report) {
    size_t named = names->name_of_class.count;
    bool has_warned = false;
    if (named && list->is_mot && list->classes.count)
        add_warning(report, "%s is MOT, so --names names its tracks, not its classes", list->path);
    for (uint32_t i = 0; i < list->classes.count; i++) {
        BoxClass *box_class = &list->classes.items[i];
        Span key = names_text(&list->class_keys, i);
        double id;
        bool is_id = parse_id(key, &id);
        uint64_t colour = is_id ? (uint64_t)id : span_hash(class_name(list, i));
        if (!is_id || box_class->title != NO_NAME) {
            uint32_t name = names_find(&names->names, class_name(list, i));
            if (name != NO_NAME)
                colour = names->class_of_name.items[name];
        } else if (name_of_number(list, names, colour) != NO_NAME) {
            if (!has_warned && may_be_off_by_one(list, names)) {
                add_warning(
                    report,
                    "COCO counts categories from 1, but --names from 0, so the names in %s may be "
                    "wrong; --coco-images takes them from the annotations instead",
                    list->path);
                has_warned = true;
            }
            uint32_t name = name_of_number(list, names, colour);
            box_class->title = names_add(&list->titles, names_text(&names->names, name), report);
            colour = names->category_ids.count ? names->class_of_name.items[name] : colour;
        }
        box_class->colour = (uint32_t)(colour % CLASS_COLOUR_COUNT);
    }
    return !failed(report);
}

static bool is_unnamed_number(const BoxList *list, uint32_t class_number) {
    return list->classes.items[class_number].title == NO_NAME &&
           parse_id(names_text(&list->class_keys, class_number), &(double){0});
}

void warn_of_unlisted_class(const BoxList *list, const ClassNames *names, Report *report) {
    for (uint32_t i = 0; i < list->classes.count && names->name_of_class.count; i++)
        if (is_unnamed_number(list, i)) {
            add_warning(report, "%s has class %s, but %s has no name for it", list->path,
                        class_name(list, i).start, names->path);
            return;
        }
}

void refuse_unlisted_classes(BoxList *list, const ClassNames *names, bool checks_names) {
    list->names_path = names->path;
    for (size_t i = 0; i < list->boxes.count && names->name_of_class.count; i++) {
        Box *box = &list->boxes.items[i];
        uint32_t own = box->class_number;
        if (box->fault == BOX_SOUND && own != NO_NAME &&
            list->classes.items[own].title == NO_NAME &&
            (is_unnamed_number(list, own) ||
             (checks_names && names_find(&names->names, class_name(list, own)) == NO_NAME)))
            box->fault = BOX_UNLISTED_CLASS;
    }
}

// Returns one channel of an HSV colour; `phase` is 5, 3 and 1 for red, green and blue.
static uint8_t channel_of(double phase, double hue, double saturation, double value) {
    double k = fmod(phase + 6 * hue, 6);
    return (uint8_t)lround(255 * value * (1 - saturation * fmax(0, fmin(fmin(k, 4 - k), 1))));
}

// Hues step by the golden ratio, which spreads any run of them evenly. Hues that come close to each
// other lie 5, 8, 13 or 34 steps apart, never a multiple of 3, so three tones tell them apart.
Rgb class_colour(uint32_t colour) {
    static const struct {
        double saturation, value;
    } tones[] = {{0.88, 1}, {0.95, 0.78}, {0.62, 1}};
    double hue = fmod(0.985 + colour * 0.6180339887498949, 1);
    double saturation = tones[colour % 3].saturation, value = tones[colour % 3].value;
    return (Rgb){channel_of(5, hue, saturation, value), channel_of(3, hue, saturation, value),
                 channel_of(1, hue, saturation, value)};
}
