/* Proves one witness file and prints the proof in hex:  prove PARAMS WITNESS */
#include <sealant/client.h>
#include <stdio.h>

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s PARAMS WITNESS\n", argv[0]);
    return 2;
  }
  const sealant_partition partition = {.struct_size = sizeof partition, .witness_file = argv[2]};
  const sealant_job job = {
      .struct_size = sizeof job, .srs = argv[1], .partitions = &partition, .partition_count = 1};

  sealant_client* client = NULL;
  sealant_result* result = NULL;
  sealant_code code = sealant_open(NULL, &client);
  if (code == SEALANT_OK) code = sealant_prove(client, &job, &result);
  if (code == SEALANT_OK) {
    for (size_t i = 0; i < sizeof result->proofs[0].compressed; ++i) {
      printf("%02x", result->proofs[0].compressed[i]);
    }
    printf("\n");
  } else {
    fprintf(stderr, "%s: %s\n", sealant_code_name(code), sealant_last_error());
  }
  sealant_result_free(result);
  sealant_close(client);
  return code == SEALANT_OK ? 0 : 1;
}
