/* This closes the registries of src/base/registry.h inside libncv.a. Left open, they would be
   dropped as unused by linkers such as lld. */
SECTIONS {
    .data.rel.ro.registries 0 : ALIGN(8) {
        __start_ncv_codecs = .;
        *(ncv_codecs)
        __stop_ncv_codecs = .;
        __start_ncv_commands = .;
        *(ncv_commands)
        __stop_ncv_commands = .;
    }
}
