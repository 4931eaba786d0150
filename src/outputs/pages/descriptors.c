#include "outputs/pages/descriptors.h"

#include <string.h>

#include "outputs/pages/web_page.h"

__asm__(".pushsection .rodata\n" EMBED(leaflet_script, LEAFLET_FOLDER "/leaflet.min.js")
            EMBED(leaflet_style, LEAFLET_FOLDER "/leaflet.css")
                EMBED(leaflet_notice, LEAFLET_NOTICE)
                    EMBED(viewer_script, "src/outputs/pages/viewer.js") ".popsection\n");
extern const char leaflet_script[], leaflet_style[], leaflet_notice[], viewer_script[];

void write_dzi(FILE *out, const TileGrid *grid, const char *name, const char *extension) {
    (void)name;
    fprintf(out,
            DZI_SIGNATURE "%s\" Overlap=\"%zu\" TileSize=\"%zu\">\n"
                          "  <Size Width=\"%zu\" Height=\"%zu\"/>\n"
                          "</Image>\n",
            extension, grid->tiling->overlap, grid->tiling->tile, grid->levels[0].width,
            grid->levels[0].height);
}

void write_iiif_info(FILE *out, const TileGrid *grid, const char *name, const char *extension) {
    const char *base = grid->tiling->iiif_base ? grid->tiling->iiif_base : "";
    Shape whole = grid->levels[0], largest = grid->levels[iiif_max_level(grid)];
    fputs("{\n  \"@context\": \"http://iiif.io/api/image/3/context.json\",\n  \"id\": \"", out);
    put_percent_encoded(out, base, ":/?#[]@!$&'()*+,;=%");
    fputs(*base && base[strlen(base) - 1] != '/' ? "/" : "", out);
    put_percent_encoded(out, name, "");
    fprintf(out,
            "\",\n  \"type\": \"ImageService3\",\n  \"protocol\": \"http://iiif.io/api/image\",\n"
            "  \"profile\": \"level0\",\n  \"width\": %zu,\n  \"height\": %zu,\n",
            whole.width, whole.height);
    if (iiif_max_level(grid) > 0)
        fprintf(out, "  \"maxWidth\": %zu,\n  \"maxHeight\": %zu,\n",
                max_size(largest.width, grid->tiling->tile),
                max_size(largest.height, grid->tiling->tile));
    for (size_t level = grid->level_count; level-- > iiif_max_level(grid);)
        fprintf(out, "%s{\"width\": %zu, \"height\": %zu}",
                level + 1 == grid->level_count ? "  \"sizes\": [" : ", ", grid->levels[level].width,
                grid->levels[level].height);
    fputs("],\n", out);
    if (strcmp(extension, "jpg") != 0)
        fprintf(out, "  \"preferredFormats\": [\"%s\"],\n  \"extraFormats\": [\"%s\"],\n",
                extension, extension);
    fprintf(out, "  \"tiles\": [{\"width\": %zu, \"height\": %zu, \"scaleFactors\": [1",
            grid->tiling->tile, grid->tiling->tile);
    for (size_t level = 1; level < grid->level_count; level++)
        fprintf(out, ", %zu", (size_t)1 << level);
    fputs("]}]\n}\n", out);
}

const char *viewer_layout_text(TileLayout layout) {
    return layout == LAYOUT_DZI   ? "_files\", separator: \"_\""
           : layout == LAYOUT_XYZ ? "\", separator: \"/\""
                                  : "\", separator: \",\"";
}

void write_viewer(FILE *out, const TileGrid *grid, const char *name, const char *extension) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>",
          out);
    for (const char *at = name; *at; at++)
        fprintf(out, strchr("<>&", *at) ? "&#%d;" : "%c", *at);
    fputs("</title>\n", out);
    put_html_comment(out, leaflet_notice);
    fprintf(
        out,
        "<link rel=\"icon\" href=\"data:,\">\n<style>\n%s\n"
        "html, body, #picture { height: 100%%; margin: 0; background: #333; }\n"
        ".enlarged img { image-rendering: pixelated; }\n"
        ".scale { padding: 2px 0; border-bottom: 3px solid; background: #fffc; text-align: center; }\n</style>\n"
        "<div id=\"picture\"></div>\n<script>\n%s\n</script>\n<script>\nconst pyramid = {folder: \"./",
        leaflet_style, leaflet_script);
    put_percent_encoded(out, name, "");
    fprintf(
        out,
        "%s, extension: \"%s\", width: %zu, height: %zu, tile: %zu, overlap: %zu, last: %zu, microns: %.9g};\n%s</script>\n</html>\n",
        viewer_layout_text(grid->tiling->layout), extension, grid->levels[0].width,
        grid->levels[0].height, grid->tiling->tile, grid->tiling->overlap, grid->level_count - 1,
        grid->microns, viewer_script);
}
