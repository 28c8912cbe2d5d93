# shellcheck shell=bash
# Starting ranks on emulated hosts, with Open MPI 4, Open MPI 5 or MPICH. Source this file.
#
# Each host is a network namespace with a name and cores of its own, joined to the others by a
# bridge. All of that lives in private namespaces, so nothing reaches the machine's network, and the
# kernel removes everything, stray processes included, however the job ends.

hosts_folder=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=tests/support/mpi.sh
source "$hosts_folder/mpi.sh"

# can_emulate_hosts: succeed, or say why not. A test then skips with: can_emulate_hosts || exit 77
can_emulate_hosts() {
    local problem
    problem=$(in_private_namespaces make_hosts 1 2>&1) && return
    echo "Hosts cannot be emulated here. That takes iproute2, and root or user namespaces: $problem" >&2
    return 1
}

# run_on_hosts HOSTS RANKS_PER_HOST COMMAND...: like run_ranks. Consecutive ranks share a host.
run_on_hosts() {
    in_private_namespaces launch_on_hosts "$@"
}

# in_private_namespaces FUNCTION ARGUMENT...
in_private_namespaces() {
    local user=()
    ((EUID == 0)) || user=(--user --map-root-user)
    # shellcheck disable=SC2016 # The inner shell expands these.
    MPIRUN=${MPIRUN:-} TEST_TIMEOUT=${TEST_TIMEOUT:-} \
        unshare "${user[@]}" --net --mount --pid --fork --kill-child --mount-proc \
        bash -ec 'source "$0"; "$@"' "$hosts_folder/hosts.sh" "$@"
}

host_address() {
    echo "10.0.0.$1"
}

# make_hosts COUNT
make_hosts() {
    local host name
    PATH=$PATH:/usr/sbin:/sbin
    mount -t tmpfs tmpfs /run
    # MPI names its files after hosts and process ids, which here are the same for every job.
    mount -t tmpfs tmpfs /dev/shm
    export TMPDIR=/run
    ip link set lo up
    ip link add name bridge0 type bridge
    ip address add "$(host_address 254)/24" dev bridge0
    ip link set bridge0 up
    for ((host = 1; host <= $1; host++)); do
        name=$(host_address "$host")
        ip netns add "$name"
        ip link add name "port$host" type veth peer name eth0 netns "$name"
        ip link set "port$host" master bridge0 up
        ip -n "$name" address add "$name/24" dev eth0
        ip -n "$name" link set eth0 up
        ip -n "$name" link set lo up
    done
}

launch_on_hosts() {
    local hosts=$1 ranks_per_host=$2 agent=/run/agent list="" host flags
    shift 2
    make_hosts "$hosts"
    # Launchers split the agent's path at spaces.
    ln -s "$hosts_folder/host-agent" "$agent"
    for ((host = 1; host <= hosts; host++)); do
        list+=${list:+,}$(host_address "$host"):$ranks_per_host
    done
    case $("${MPIRUN:-mpirun}" --version 2>&1) in
    *HYDRA*) flags=(-launcher rsh -launcher-exec "$agent" -iface bridge0 -hosts "$list") ;;
    *") "[1-4].*) flags=(--mca plm_rsh_agent "$agent" --mca plm_rsh_no_tree_spawn 1 -H "$list") ;;
    *) flags=(--prtemca plm_ssh_agent "$agent" --prtemca plm_ssh_no_tree_spawn 1 -H "$list"
        --map-by "ppr:$ranks_per_host:node:oversubscribe") ;;
    esac
    # UCX and libfabric would notice that the hosts share memory, and bypass the network.
    export UCX_TLS=tcp,self FI_PROVIDER=tcp
    # Open MPI cannot see that the hosts share the machine's cores.
    ((hosts * ranks_per_host <= $(nproc))) || export OMPI_MCA_mpi_yield_when_idle=1
    EMULATED_HOSTS=$hosts run_ranks $((hosts * ranks_per_host)) "${flags[@]}" "$@"
}
