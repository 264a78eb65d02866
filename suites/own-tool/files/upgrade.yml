# Upgrades a kubeadm cluster as its manual says: one node at a time, and the control planes first.
# ansible-playbook upgrade.yml --extra-vars version=1.34.3
- name: Upgrade Kubernetes
  hosts: control_plane:workers
  serial: 1
  become: true
  gather_facts: false
  vars:
    first: "{{ groups.control_plane | first }}"
    kubectl: kubectl --kubeconfig /etc/kubernetes/admin.conf
    minor: "{{ version.split('.')[:2] | join('.') }}"
  tasks:
    - name: Point apt at the new minor version
      ansible.builtin.replace:
        path: /etc/apt/sources.list.d/kubernetes.list
        regexp: 'v1\.\d+'
        replace: v{{ minor }}

    - name: Upgrade kubeadm
      ansible.builtin.shell: |
        apt-mark unhold kubeadm && apt-get update && apt-get install -y kubeadm='{{ version }}-*' && apt-mark hold kubeadm

    - name: Upgrade the first control plane
      ansible.builtin.command: kubeadm upgrade apply --yes v{{ version }}
      when: inventory_hostname == first

    - name: Upgrade any other node
      ansible.builtin.command: kubeadm upgrade node
      when: inventory_hostname != first

    - name: Drain the node
      ansible.builtin.command: "{{ kubectl }} drain {{ inventory_hostname }} --ignore-daemonsets --timeout 2m"
      delegate_to: "{{ first }}"

    - name: Upgrade the kubelet and kubectl
      ansible.builtin.shell: |
        apt-mark unhold kubelet kubectl &&
          apt-get install -y kubelet='{{ version }}-*' kubectl='{{ version }}-*' &&
          apt-mark hold kubelet kubectl

    - name: Restart the kubelet
      ansible.builtin.systemd: {name: kubelet, state: restarted, daemon_reload: true}

    - name: Wait for the node, and uncordon it
      ansible.builtin.shell: |
        {{ kubectl }} wait node/{{ inventory_hostname }} --for 'jsonpath={.status.nodeInfo.kubeletVersion}=v{{ version }}' &&
          {{ kubectl }} wait node/{{ inventory_hostname }} --for condition=Ready &&
          {{ kubectl }} uncordon {{ inventory_hostname }}
      delegate_to: "{{ first }}"
      register: uncordon
      until: uncordon is success
      retries: 6
